"""The studies: pages that take the place of the plots when they are asked for.

A study derives from `page.StudyPage`. It declares its cards and its settings as data, and reads the
settings into a job, which runs in the background and yields charts and a table as it goes. The page
restarts the job whenever the fit or a setting changes.
`registry.STUDIES` lists every page.
"""
