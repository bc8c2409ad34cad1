"""Starts the application.

`requirements` explains what is missing if Qt cannot start. `app` draws the first window and only
then loads numpy and builds the panels, so whatever it imports at the top must stay light.
`process` sets up garbage collection and thread switching for background work. `platforms` has
the choices that depend on the system, and `failure` reports an error to the log and in a dialog.
"""
