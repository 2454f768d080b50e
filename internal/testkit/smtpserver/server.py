"""Runs aiosmtpd on the listening socket that it inherits, and stores each mail in a numbered file.

It insists on STARTTLS and on a password, and refuses recipients named nobody.
"""
import asyncio
import os
import socket
import ssl
import sys

from aiosmtpd.smtp import SMTP, AuthResult

folder, password = sys.argv[1:]


class Handler:
    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 5.1.1 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        number = sum(name.endswith(".eml") for name in os.listdir(folder))
        with open(f"{folder}/incoming", "wb") as file:
            file.write(envelope.content)
        os.rename(f"{folder}/incoming", f"{folder}/{number:04}.eml")
        return "250 OK"


def authenticate(server, session, envelope, mechanism, login):
    return AuthResult(success=login.password == password.encode(), handled=False)


async def main():
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(f"{folder}/cert.pem", f"{folder}/key.pem")
    server = await asyncio.get_running_loop().create_server(
        lambda: SMTP(Handler(), hostname="localhost", tls_context=tls, require_starttls=True,
                     authenticator=authenticate, auth_required=True),
        sock=socket.socket(fileno=3))
    await server.serve_forever()


asyncio.run(main())
