"""Durable jobs: files that are handed over now, and whose results are collected later.

A database holds names and numbers, and a store holds files and pages. DBOS runs the tasks that
read them. Each task may run twice without harm, which is what makes every failure recoverable.
"""
