"""The default model: local forecasts of every station, blended by weights learned across them all."""
