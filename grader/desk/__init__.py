"""The marking desk: a local web application over the workflows. It runs no student's code."""
