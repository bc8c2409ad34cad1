"""The windows that open beside the main one: import settings, figure export and the manual.

The two dialogs compute their previews on a worker. The dialogs that only ask for a path are in
`files`.
"""
