"""Was my file read right?"""

from dashboard.components.page import heading, require_book
from dashboard.visitors import current_desk

heading("Gradebook", "Was my file read right?")
require_book(current_desk(), "Open one to see how it was read.")
