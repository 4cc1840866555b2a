import pytest


@pytest.fixture
def shop(world):
    """Its README is right about the name, and wrong about the port."""
    readme = "# Shop\n\nIt listens on\nport 80 by default.\nIt is called shop.\n"
    return world.project({"README.md": readme, "app.py": 'PORT = 8080\nNAME = "shop"\n'})
