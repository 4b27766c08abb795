"""This is a package so that its tests share one browser.

While that is open, Playwright has an event loop running in the tests' thread, so no test here can start another.
"""
