import base64
import json
import logging

from lemmabot.service.logs import RedactingFormatter


def test_no_secret_gets_through_a_message_or_a_traceback(settings_with, credentials):
    settings = settings_with(
        LEMMABOT_WEBHOOK_SECRET='quoted"sécret',
        LEMMABOT_DATABASE_URL="postgres://bot:pass%40word-1@db/lemmabot",
    )
    token = "ghs_12_" + "aB3.-_" * 80
    secrets = [
        'quoted"sécret',
        "pass@word-1",
        "pass%40word-1",
        token,
        base64.b64encode(f"x-access-token:{token}".encode()).decode(),
        settings.app().jwt(),
        "sk-ant-api03-abc_DEF",
        credentials["LEMMABOT_PRIVATE_KEY"].strip(),
        credentials["LEMMABOT_PRIVATE_KEY"].splitlines()[3],
    ]
    for secret in secrets:
        error = ValueError(f"<{secret}>")
        record = logging.LogRecord(
            "library", logging.ERROR, "", 0, "sent <%s>", (secret,), (ValueError, error, None)
        )
        line = json.loads(RedactingFormatter(settings.secrets()).format(record))
        assert (line["event"], line["exception"]) == (
            "sent <[redacted]>",
            "ValueError: <[redacted]>",
        )
