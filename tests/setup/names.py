"""A DNS server on loopback, and a way to send a process's look-ups of hosts to it."""

import ipaddress
import socket
from socketserver import BaseRequestHandler, ThreadingUDPServer

_getaddrinfo = socket.getaddrinfo


class NameServer(ThreadingUDPServer):
    """Answers from `records`, by name and type, and knows no other name."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Answer)
        self.port = self.server_address[1]
        self.records = {}
        self.asked = []


class _Answer(BaseRequestHandler):
    def handle(self):
        import dns.message
        import dns.rcode
        import dns.rrset

        data, sender = self.request
        query = dns.message.from_wire(data)
        question, reply = query.question[0], dns.message.make_response(query)
        key = (question.name.to_text(omit_final_dot=True), question.rdtype.name)
        self.server.asked.append(key)
        if values := self.server.records.get(key):
            reply.answer.append(dns.rrset.from_text(question.name, 60, "IN", key[1], *values))
        else:
            reply.set_rcode(dns.rcode.NXDOMAIN)
        sender.sendto(reply.to_wire(), self.client_address)


def resolving_at(port):
    """A `socket.getaddrinfo` that asks the stand-in, as the system's own cannot be told to."""

    def address_of(host):
        import dns.message
        import dns.query

        reply = dns.query.udp(dns.message.make_query(host, "A"), "127.0.0.1", 20, port)
        if not reply.answer:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return reply.answer[0][0].address

    def getaddrinfo(host, *arguments, **options):
        host = host.decode() if isinstance(host, bytes) else host
        try:
            ipaddress.ip_address(host)
        except ValueError:
            host = "127.0.0.1" if host in ("localhost", None) else address_of(host)
        return _getaddrinfo(host, *arguments, **options)

    return getaddrinfo
