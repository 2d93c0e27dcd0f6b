"""What can be told about this machine's accelerators without loading their libraries."""
