"""Which files hold credentials, and which values in a file of settings are secrets."""

import re

from witness.core.secret_shapes import has_ordinary_name, is_named_as_secret, looks_random, passwords_in

_SETTINGS = r"(json|ya?ml|toml|ini|cfg|conf|txt|csv|xml|properties)"
_BY_NAME = re.compile(
    rf"""(?x)
    \.env([._-].*)? | .*\.env | \.envrc | \.flaskenv | \.dev\.vars
    | [._]netrc | \.pgpass | \.my\.cnf | \.pypirc | \.git-credentials | \.htpasswd | \.s3cfg | \.vault-token
    | \.dockercfg | \.boto | \.databrickscfg | \.terraformrc | rclone\.conf | kubeconfig
    | id_(rsa|dsa|ecdsa|ed25519)[\w-]*
    | .*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|ovpn|tfvars|tfvars\.json|tfstate|tfstate\.backup)
    | \.?(credentials|secrets) | (.*[._-])?(credentials?|secrets?)(\.\w+)?\.{_SETTINGS}
    | (.*service[_-]?account.*|client_secret.*|.*-adminsdk-.*|auth|token|oauth_creds|local\.settings)\.json
    """
)
_IN_A_FOLDER = re.compile(r"(^|/)(\.(ssh|aws|gnupg|kube)/|\.docker/config\.json$)")
_EXAMPLE = re.compile(r"[._-](example|sample|template|tmpl|dist|schema)\b")
_CODE = (".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".py", ".md")
_OF_PACKAGE_MANAGERS = (".npmrc", ".yarnrc", ".yarnrc.yml", "pip.conf", "nuget.config", "gradle.properties")
_LOGS_IN = re.compile(rb"(?i)(auth|token|password)\w*\W{1,3}[^\s$\"'{]|://[^\s/]+@")
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([\w.-]+)["']?[ \t]*[=:][ \t]*(?:"([^"]*)"|'([^']*)'|([^\s{\[].*?)(?=\s#|\r?$))""", re.M
)
_ORDINARY_VALUE = r"""(?x)
    [\d.,:_ -]+ | [A-Z]?[a-z]{1,11}                # A number, or a word
    | [a-z]+(-[a-z]+)+-?\d[a-z]? | \w+/\w+         # A region, or a time zone
    | [\w+]+://.* | [~.]*/[\w./-]* | ([\w.+-]+@)?[a-z\d-]+(\.[a-z\d-]+)+(:\d+)?  # An address, or a path
"""


def may_hold_credentials(path: str) -> bool:
    """Return whether files of this name hold credentials, always or often."""
    name = path.rpartition("/")[2].lower()
    if name in _OF_PACKAGE_MANAGERS or ("/." in f"/{path}" and _IN_A_FOLDER.search(path)):
        return True
    if name.endswith(_CODE):  # Each check asks this of every file, and most are code.
        return False
    return bool(_BY_NAME.fullmatch(name)) and not _EXAMPLE.search(name)


def holds_credentials(path: str, content: bytes) -> bool:
    """Return whether a file is one of credentials. A package manager's settings are so only with a log-in."""
    if path.rpartition("/")[2].lower() in _OF_PACKAGE_MANAGERS:
        return bool(_LOGS_IN.search(content))
    return may_hold_credentials(path)


def secrets_in(text: str) -> set[str]:
    """Return the secret values in a file of settings, whether it is `.env`, JSON, YAML, TOML, INI or code."""
    secrets = passwords_in(text)
    secrets.update(re.findall(r"\blogin\s+\S+\s+password\s+(\S+)", text))  # As `.netrc` has it.
    for name, *written in _ASSIGNMENT.findall(text):
        value = "".join(written).strip()
        if is_named_as_secret(name, value) or (looks_random(value) and not has_ordinary_name(name)):
            secrets.add(value)
    if len(text.split()) == 1 and looks_random(text):  # A file that is nothing but a key.
        secrets.add(text.strip())
    return secrets


def possible_secrets_in(text: str) -> set[str]:
    """Return the values of variables, as `.env` sets them, that are not plainly ordinary."""
    values = set()
    for name, *written in _ASSIGNMENT.findall(text):
        value = "".join(written).strip()
        if name.isupper() and not has_ordinary_name(name) and not re.fullmatch(_ORDINARY_VALUE, value):
            values.add(value)
    return values
