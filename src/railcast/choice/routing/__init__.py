"""Air–rail trips from timetables, and the options that travellers passed over."""
