import socket
import ssl
from email import message_from_bytes, policy

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class MailServer:
    """`replies` answers the next messages in turn; `refuse` gives the replies for an address in the same way."""

    def __init__(self, folder, security="none", password=None, port=None, certified="127.0.0.1"):
        self.received, self.envelopes, self.replies, self.refuse, self.attempts = [], [], [], {}, 0
        self.port, self.ca_file, self.logins = port or free_port(), folder / "ca.pem", []
        options = {}
        if security != "none":
            authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            authority.issue_cert(certified).configure_cert(context)
            authority.cert_pem.write_to_path(self.ca_file)
            options = (
                {"ssl_context": context} if security == "tls" else {"tls_context": context, "require_starttls": True}
            )
        if password:

            def check(server, session, envelope, mechanism, login):
                self.logins.append(login.password.decode())
                return AuthResult(success=login.password.decode() == password, handled=False)

            options |= {"authenticator": check, "auth_require_tls": security == "starttls"}
        self._controller = Controller(self, "127.0.0.1", self.port, **options)
        self._controller.start()

    def stop(self):
        self._controller.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.refuse.get(address):
            return self.refuse[address].pop(0)
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.attempts += 1
        if self.replies:
            return self.replies.pop(0)
        self.envelopes.append(envelope.rcpt_tos)
        self.received.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"
