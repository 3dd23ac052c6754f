"""What `init` reads of an app, its migrations and its database, before it runs anything."""

import json
import os

import pytest

from witness.core.claims import Policy, Service
from witness.git.changes import find_change
from witness.git.repository import Repository
from witness.git.trees import Tree
from witness.observe.apps import FINDERS, LAST_RESORTS, MIGRATION_FINDERS, python, variables
from witness.observe.apps.addresses import find_addresses, may_lend
from witness.observe.apps.javascript import prisma_builds

pytestmark = pytest.mark.usefixtures("inside")

DB = Service("db", use="postgres")
URL = "postgres://me:secret@localhost/shop"
PRIVATE = "witness:$DB_PASSWORD@127.0.0.1:$DB_PORT/witness_test"
PSYCOPG = {"requirements.txt": "psycopg[binary]>=3\n"}
LAUNCH = {"runtimeExecutable": "go", "runtimeArgs": ["run", "."], "port": 8080}
STORE_IN_COMPOSE = (
    "services: {db: {image: postgres}, web: {build: ., environment: ['STORE=postgres://db/a']}}"
)
PLAYWRIGHT = """const PORT = process.env.PORT || 4100;
webServer: {
  command: process.env.CI ? 'npm run start' : 'npm run dev',
  url: `http://localhost:${PORT}`,
}"""
COMPOSE = "services: {web: {build: api, command: [./serve], ports: ['80:9000']}}"
FLASK = "def create_app():\n    app = Flask(__name__)\n"


def tree_of(empty, files):
    repo = Repository.discover(empty.write(files).root)
    return Tree(repo, find_change(repo, "worktree").tree)


def package(*needs, **scripts):
    return json.dumps({"dependencies": dict.fromkeys(needs, "*"), "scripts": scripts})


def apps_in(tree):
    return [app for row in FINDERS for finder in row for app in finder(tree)]


@pytest.mark.parametrize(
    ("files", "folder", "start", "port"),
    [
        (
            {"ui/package.json": package("vite", dev="vite")},
            "ui",
            "npm run dev -- --host 127.0.0.1 --port $PORT",
            None,
        ),
        (
            {"package.json": package("next", dev="next dev"), "yarn.lock": "", "app/page.tsx": ""},
            ".",
            "yarn run dev --port $PORT",
            None,
        ),
        ({"package.json": package("express"), "app.js": "app.listen(3001)"}, ".", "node app.js", 3001),
        (
            {
                "package.json": package("express", start="node a"),
                "a.js": "port = 3001; app.listen(process.env.PORT || port)",
            },
            ".",
            "npm run start",
            None,
        ),
        (
            {"api/pyproject.toml": "", "api/app/main.py": "app = FastAPI()"},
            "api",
            "python -m uvicorn app.main:app --port $PORT",
            None,
        ),
        (
            {"blog/__init__.py": FLASK},
            ".",
            "python -m flask --app blog:create_app run --no-reload --port $PORT",
            None,
        ),
        ({"Procfile": "release: up\nweb: ./serve\n"}, ".", "./serve", None),
        (
            {".claude/launch.json": json.dumps({"configurations": [LAUNCH]})},
            ".",
            "go run .",
            8080,
        ),
        (
            {"playwright.config.ts": "webServer: {\n command: 'npm run up',\n port: 4000 }"},
            ".",
            "npm run up",
            4000,
        ),
        ({"playwright.config.ts": PLAYWRIGHT}, ".", "npm run dev", 4100),
        (
            {
                "compose.yaml": COMPOSE,
                "api/serve": "",
            },
            "api",
            "./serve",
            9000,
        ),
    ],
)
def test_an_app_is_found(empty, files, folder, start, port):
    [app] = apps_in(tree_of(empty, files))
    assert (app.folder, app.starts[0], app.port) == (folder, start, port)


def test_a_library_a_broken_file_or_a_command_that_installs_is_no_app(empty):
    files = {
        "package.json": package("vite", dev="vite build --watch"),
        "docs/main.py": "app = FastAPI()",
        "tests/app.py": "app = Flask(__name__)",
        "Procfile": "web: npm ci && npm start",
        "compose.yaml": "services: [",
        ".claude/launch.json": '{"configurations": [3, {"runtimeExecutable": "serve", "cwd": "../other"}]}',
        "playwright.config.ts": "// webServer: {\n//  command: 'npm run up' }",
    }
    assert apps_in(tree_of(empty, files)) == []


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"alembic.ini": ""}, "python -m alembic upgrade head"),
        (
            {"blog.py": FLASK, "migrations/alembic.ini": "", "migrations/env.py": "current_app"},
            "python -m flask --app blog:create_app db upgrade",
        ),
        (
            {"package.json": package("prisma"), "prisma/migrations/1/migration.sql": ""},
            "npx --no -- prisma migrate deploy",
        ),
        ({"package.json": package("drizzle-kit"), "drizzle.config.ts": ""}, "npx --no -- drizzle-kit push"),
        ({"Procfile": "release: ./migrate\nweb: ./serve\n"}, "./migrate"),
    ],
)
def test_migrations_are_found(empty, files, command):
    tree = tree_of(empty, files)
    assert [
        found.commands[0] for finder in (*MIGRATION_FINDERS, *LAST_RESORTS) for found in finder(tree)
    ] == [command]


@pytest.mark.parametrize(
    ("files", "env"),
    [
        ({".env": f"STORE={URL}", ".gitignore": ".env"}, {"STORE": "$DB_URL"}),
        ({"compose.yaml": STORE_IN_COMPOSE}, {"STORE": "$DB_URL"}),
        ({".env": "STORE=postgresql+asyncpg://db/shop"}, {"STORE": f"postgresql+asyncpg://{PRIVATE}"}),
        (
            {".env": "POSTGRES_SERVER=db\nPOSTGRES_PORT=1\nPOSTGRES_DB=a"},
            {"POSTGRES_SERVER": "127.0.0.1", "POSTGRES_PORT": "$DB_PORT", "POSTGRES_DB": "witness_test"},
        ),
        ({**PSYCOPG, "db.py": f"url = os.getenv(\n    'STORE',\n    '{URL}',\n)"}, {"STORE": "$DB_URL"}),
        (
            {**PSYCOPG, "db.py": f"class Settings(BaseSettings):\n    store: str = '{URL}'"},
            {"STORE": "$DB_URL"},
        ),
        (
            {**PSYCOPG, "db.py": "import sqlalchemy\nos.environ['DATABASE_URL']"},
            {"DATABASE_URL": f"postgresql+psycopg://{PRIVATE}"},
        ),
        ({"package.json": package("pg"), "db.js": f"process.env.STORE || '{URL}'"}, {"STORE": "$DB_URL"}),
        # No variable would lead these elsewhere.
        ({**PSYCOPG, "db.py": f"connect('{URL}')"}, {}),
        ({**PSYCOPG, "db.py": "connect(host='localhost', dbname='shop')"}, {}),
        ({**PSYCOPG, "settings.py": "{'ENGINE': 'django.db.backends.postgresql', 'NAME': 'shop'}"}, {}),
        ({"package.json": package("pg"), "db.js": "new Pool({user: 'me', database: 'shop'})"}, {}),
        ({".env": "POSTGRES_HOST=localhost"}, {}),
        ({".env": f"STORE={URL}", "db.py": "load_dotenv(override=True)"}, {}),
        ({"package.json": package("pg", test=f"STORE={URL} jest")}, {}),
    ],
)
def test_an_address_is_found_and_replaced_only_if_a_variable_decides(empty, files, env):
    tree = tree_of(empty, files)
    [address] = find_addresses(tree)
    assert variables.for_database(tree, address, DB) == env


def test_prose_a_comment_a_template_and_anothers_variable_are_no_address(empty):
    os.environ["OTHER_PROJECTS_URL"] = URL
    source = (
        f"# {URL}\nurl = f'postgres://{{user}}@{{host}}/shop'\nis_postgres = url.startswith('postgres://')"
    )
    assert find_addresses(tree_of(empty, {**PSYCOPG, "README.md": URL, "db.py": source})) == []


def test_nothing_that_leads_to_a_database_is_lent(empty):
    os.environ |= {"STORE": URL, "PGDATABASE": "shop", "COLOUR": "red"}
    files = {".env": f"STORE={URL}", "local/db.json": json.dumps([URL]), "data.csv": "1", ".gitignore": "*"}
    tree = tree_of(empty, files)
    assert [path for path in (".env", "local", "data.csv") if may_lend(tree, Policy(), path)] == ["data.csv"]
    names = ("STORE", "PGDATABASE", "COLOUR")
    assert [name for name in names if may_lend(tree, Policy(), variable=name)] == ["COLOUR"]
    assert may_lend(tree, Policy(env={"STORE": "$DB_URL"}), ".env")


def test_django_collects_static_files_only_where_a_manifest_is_needed(empty):
    assert not list(python.django_builds(tree_of(empty, {"manage.py": "import django"})))
    settings = {"shop/settings.py": "BACKEND = 'whitenoise.storage.CompressedManifestStaticFilesStorage'"}
    [command] = python.django_builds(tree_of(empty, settings))
    assert command.endswith("manage.py collectstatic --noinput")


@pytest.mark.parametrize("output, builds", [("../made", 1), ("../kept", 0), ("../node_modules/.prisma", 0)])
def test_prismas_client_is_generated_if_a_snapshot_would_lack_it(empty, output, builds):
    schema = f'generator client {{\n  output = "{output}"\n}}'
    files = {"package.json": package("prisma"), "prisma/schema.prisma": schema, "kept/client.ts": ""}
    assert len(list(prisma_builds(tree_of(empty, files)))) == builds


def test_flasks_own_command_for_its_tables_is_found(empty):
    files = {"blog/__init__.py": FLASK, "blog/db.py": '@click.command("init-db")\ndef init(): ...\n'}
    [found] = python.flask_init_db(tree_of(empty, files))
    assert found.commands == ("python -m flask --app blog:create_app init-db",)


def test_a_key_of_flasks_settings_is_no_variable(empty):
    files = {**PSYCOPG, "env.py": "current_app.config.get('SQLALCHEMY_DATABASE_URI')"}
    assert find_addresses(tree_of(empty, files)) == []
