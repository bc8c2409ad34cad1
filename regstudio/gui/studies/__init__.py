"""The studies: pages that take the place of the plots when they are asked for.

A study derives from `page.StudyPage`. It reads its controls into a job, which runs in the
background and yields charts and a table as it goes. The page restarts the job whenever the fit or a
control changes. `registry.STUDIES` lists every page.
"""
