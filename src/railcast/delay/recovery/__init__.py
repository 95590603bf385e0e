"""The recovery of a primary delay, after Huang, Peng, Wen and Yang: cases, models and studies."""
