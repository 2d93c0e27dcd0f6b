"""The drawing for --draw, which the gateway also gives to PaddleX's clients."""

from ocrtet_gateway.formats.drawing import draw_page as draw_page
