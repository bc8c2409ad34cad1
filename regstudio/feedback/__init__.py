"""What any layer may tell the user: errors, notes and progress.

An `InputError` stops the work and names the cause. A `Note` lets it go on, and says what was
assumed or is in doubt. Either may carry a `Remedy`, a change that the window offers as a button. A
`Progress` tells how far a job is, and lets it be cancelled. `wording` and `digits` keep phrases and
numbers alike in all messages.
"""
