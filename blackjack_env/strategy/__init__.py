"""Charts, their files and display, and the solution that users see."""
