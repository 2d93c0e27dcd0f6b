"""The gateway: it takes files over HTTP, has Triton read their pages, and writes the result.

Imports point one way: `api` -> `http` -> `jobs` -> `reading` -> `triton`. It runs no network.
"""
