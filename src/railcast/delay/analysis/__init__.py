"""Where time is lost and regained: punctuality, buffers, knock-on delay and the train graph."""
