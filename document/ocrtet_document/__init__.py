"""Files in and out: images, PDFs, text and exports. It uses no HTTP, Triton or network."""
