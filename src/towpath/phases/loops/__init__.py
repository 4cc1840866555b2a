"""Goal loops, and the holds and rulings that keep a loop or a team from ending early."""
