"""Files of several pages. Everything here that parses one runs in a worker process."""
