"""Reading documents through Triton. Nothing here knows HTTP; `read_document` is the way in."""
