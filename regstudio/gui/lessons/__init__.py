"""Lessons: a few plots with a sentence, a formula and one or two controls beside them.

A lesson is part of a project, so the course's own and a lecturer's are the same kind of thing.
`panel` shows one, also for a projector; `course_page` lists the course; `editor` writes one.
"""
