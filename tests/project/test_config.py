import pytest

from towpath.model.config import Agent, Config, Limits, McpServer, WorkspaceSettings
from towpath.model.errors import BadInput
from towpath.project.config import differences, load_config
from towpath.project.detect import render_config
from towpath.project.files import MAX_BYTES, read_text


def refusal(action, *arguments):
    with pytest.raises(BadInput) as caught:
        action(*arguments)
    problem = caught.value.problem
    return f"{problem.code}: {problem.message} {problem.fix}"


def test_a_windows_file_reads_as_a_clean_one(project):
    root = project({"goal.md": "\ufeffcafé\r\ntwo\r\n"})
    assert read_text(root / "goal.md") == "café\ntwo\n"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("one\ncafé".encode("latin-1"), "line 2 holds the byte 0xe9"),
        ("goal".encode("utf-16"), "not_utf8"),
        ("goal".encode("utf-16-le"), "not_utf8"),
    ],
)
def test_other_encodings_are_refused(project, content, expected):
    assert expected in refusal(read_text, project({"goal.md": content}) / "goal.md")


def test_what_is_no_small_file_is_refused(project):
    root = project({"big": b"x" * (MAX_BYTES + 1)})
    assert "10 MB" in refusal(read_text, root / "big")
    assert "No such file" in refusal(read_text, root / "absent")
    assert "Is a directory" in refusal(read_text, root)


def test_no_file_means_the_defaults(tmp_path):
    assert load_config(tmp_path) == Config()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("parallel = 2", "'parallel' belongs in [limits]"),
        ('test = "make"', "'test' belongs in [commands]"),
        ("[limits]\nparalel = 2", "limits: unknown key 'paralel'. Did you mean 'parallel'?"),
        ("[limits]\nusd = nan", "limits.usd: expected a number > 0"),
        ("[limits]\nusd = inf", "limits.usd"),
        ('[limits]\nparallel = "2"', "expected a whole number, got '2'"),
        ('[sandbox]\nmode = "on"', """sandbox.mode: 'on' is not one of "auto", "required", "off\""""),
        ('[agents.mine]\nkind = "command"', "agents.mine: it names no program"),
        ('[agents.mine]\nkind = "acp"\ncommand = "gemini"', "agents.mine.command: expected a list"),
        ("[agents.mine]", "agents.mine: 'kind' is missing"),
        ('[agents.main]\nkind = "codex"\n[roles]\ncoder = "mian"', "Did you mean 'main'?"),
        ('[roles]\nreviwer = "x"', "Did you mean 'reviewer'?"),
        ("[mcp.docs]", "exactly one of"),
        ('[mcp.docs]\nurl = "http://localhost"\ncommand = ["x"]', "exactly one of"),
        ('[commands]\ntest = " "', "commands.test: the command is empty"),
        ('[commands]\ntest = "npm\xa0test"', "no-break space"),
        ("[commands]\ntest = []", "commands.test: the command is empty"),
        ("[commands]\ntest = 3", "expected text in quotes or a list"),
        ('[commands]\ntest = ["a\\u0000"]', "commands.test: it holds a NUL"),
        ('[commands]\ntests = "x"', "nearly 'test'"),
        ('[commands]\nlnit = "x"', "nearly 'lint'"),
        ('[commands]\ntest = "x"\ntest-scoped = "x"', "nearly 'test_scoped'"),
        ('[commands]\nlint_scoped = "x"', "no check 'lint'"),
        ('[workspace]\ncopy = ["../.env"]', "not among the repository's files"),
        ('[workspace]\ncopy = ["/etc/hosts"]', "not among the repository's files"),
        ("[commands]\ntest = npm test", "That line is 'test = npm test'"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
    ],
)
def test_a_faulty_config_is_refused_in_its_own_terms(project, text, expected):
    said = refusal(load_config, project({"towpath.toml": text}))
    assert said.startswith("bad_config: ")
    assert expected in said


def test_a_value_given_for_a_variable_is_not_repeated(project):
    said = refusal(load_config, project({"towpath.toml": '[workspace]\nenv = ["KEY=hunter2"]'}))
    assert "workspace.env" in said
    assert "hunter2" not in said


def test_other_names_are_further_checks(project):
    names = ["pytest", "eslint", "jest", "types", "test2", "test_e2e", "integration"]
    text = "[commands]\n" + "".join(f'{name} = "x"\n' for name in [*names, "types_scoped"])
    assert list(load_config(project({"towpath.toml": text})).checks) == names


def test_differences_name_each_setting():
    new = Config(commands={"test": ("make", "test")}, limits=Limits(usd=50.0, turn_seconds=3600.0))
    assert differences(Config(), new) == [
        "limits.usd: 25 -> 50",
        'commands.test: not set -> ["make", "test"]',
    ]


def test_what_init_writes_reads_back(project):
    config = Config(
        commands={"test": 'say "hi"\n\\ é', "test_scoped": ("run", "{paths}")},
        agents={"my.agent": Agent("command", ("go",))},
        mcp={"docs": McpServer(url="http://localhost")},
        workspace=WorkspaceSettings(copy=()),
        limits=Limits(usd=2.5),
    )
    text = render_config(config)
    assert load_config(project({"towpath.toml": text})) == config
    assert "parallel" not in text


def test_offers_do_nothing_until_they_are_uncommented(project):
    config = Config(agents={"claude": Agent("claude")})
    text = render_config(config, second_agent="codex", offered=[".env"])
    assert load_config(project({"towpath.toml": text})) == config
    for start in ("[agents", "kind", "reviewer", "copy"):
        text = text.replace(f"# {start}", start)
    taken = load_config(project({"towpath.toml": text}))
    assert (taken.agent_for("coder"), taken.agent_for("reviewer")) == ("claude", "codex")
    assert taken.workspace.copy == (".env",)
