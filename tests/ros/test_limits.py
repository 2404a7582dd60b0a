"""Past a limit a peer is refused, at no cost to the node or to other peers."""

import contextlib
import http.client
import random
import resource
import select
import socket
import struct
import urllib.parse
import xmlrpc.client

import pytest
from harness import PATIENCE_S, ROOT, block, handshake, read_block, usage, wait_for


@pytest.fixture
def node(client):
    """A node that may take 200 MB more than it has. It must still capture after the test."""
    client.start(f"_file_camera_path:={ROOT}/tests/files/format_1/mono_12_bit")
    client.capture()
    api = urllib.parse.urlparse(client.graph.ask("lookupNode", client.node_name))
    client.api = api.hostname, api.port
    client.cap = lambda: resource.prlimit(
        client.node.popen.pid, resource.RLIMIT_DATA, 2 * [int(usage(client.node).data_mb + 200) << 20]
    )
    yield client
    client.capture()
    assert client.graph.run("rosnode", "ping", "-c1", client.node_name).stdout.count("reply from") == 1
    assert "panicked" not in client.node.output()


def answer_to(address, data):
    """All that the node says to these bytes, until it hangs up."""
    answer = b""
    with socket.create_connection(address, PATIENCE_S) as peer, contextlib.suppress(OSError):
        peer.sendall(data)
        peer.shutdown(socket.SHUT_WR)
        while more := peer.recv(1 << 16):
            answer += more
    return answer


def post(address, body, **headers):
    with contextlib.closing(http.client.HTTPConnection(*address, timeout=PATIENCE_S)) as connection:
        connection.request("POST", "/RPC2", body, headers)
        return connection.getresponse().status


def closed(connections):
    poll = select.poll()
    for connection in connections:
        poll.register(connection, select.POLLRDHUP)
    return len(poll.poll(0))


def test_long_and_deep_messages_are_refused(node):
    node.cap()
    assert b"beyond the limit" in answer_to(node.address, struct.pack("<I", 0xFFFFFFFF))
    assert b"longer than its header" in answer_to(node.address, struct.pack("<II", 4, 0xFFFFFFFF))
    stream, _ = handshake(node.address, service=f"{node.ns}/capture")
    stream.write(struct.pack("<I", (1 << 20) + 1))
    stream.flush()
    assert (stream.read(1), b"beyond the limit" in read_block(stream), stream.read()) == (b"\0", True, b"")

    assert post(node.api, None, **{"Content-Length": str(1 << 40)}) == 413
    assert post(node.api, None, Padding="x" * 16_500) == 431
    nested = "<value><array><data>" * 5000 + "</data></array></value>" * 5000
    call = f"<methodCall><methodName>getPid</methodName><params><param>{nested}</param></params></methodCall>"
    assert post(node.api, call) == 400


def test_a_strange_name_garbles_neither_the_log_nor_rosnode_info(node):
    _stream = handshake(node.address, topic=f"{node.ns}/points/xyz", callerid="/a\x01\n<" + "b" * 100_000)
    assert node.subscribers("points/xyz") == ["/a\\u{1}\\n<" + "b" * 195]


def test_idle_connections_are_bounded_in_number_and_in_time(node):
    before = usage(node.node).descriptors
    idle = [socket.create_connection(address) for address in (node.api, node.address) for _ in range(200)]
    idle[199].sendall(b"POST / HTTP/1.1\r\nContent-Length: 100\r\n\r\n<methodCall>")
    idle[399].sendall(struct.pack("<I", 1000))
    wait_for(lambda: closed(idle) >= 2 * (200 - 128), "the oldest to give way")
    assert closed(idle[100:200] + idle[300:]) == 0
    node.capture()

    def all_are_closed():
        with contextlib.suppress(OSError):
            idle[399].send(b"x")  # A trickle buys no time.
        return closed(idle) == len(idle)

    wait_for(all_are_closed, "the time limit", 18)
    wait_for(lambda: usage(node.node).descriptors <= before, "the descriptors to be freed")


def test_connections_past_the_limit_are_turned_away_until_there_is_room(node):
    clients = []
    with pytest.raises((struct.error, ConnectionError)):
        while len(clients) <= 512:
            clients.append(handshake(node.address, service=f"{node.ns}/is_connected")[0])
    assert len(clients) > 500
    node.node.wait_for_output("the limit of 512 is reached")
    clients.clear()
    wait_for(lambda: usage(node.node).descriptors < 100, "the node to notice")


def test_damaged_conversations_harm_nothing(node):
    node.cap()
    dice = random.Random(1)

    def damaged(data):
        at = dice.randrange(len(data))
        filler = dice.choice([b"", b"\xff\xff\xff\xff", dice.randbytes(3), data[dice.randrange(len(data)) :]])
        return data[:at] + filler + data[at + dice.randrange(8) :]

    def header(first_field):
        return block(b"".join(block(it.encode()) for it in [first_field, "md5sum=*", "callerid=/raw"]))

    call = xmlrpc.client.dumps(("/raw", f"{node.ns}/points/xyz", [["TCPROS"]]), "requestTopic").encode()
    for _ in range(300):
        answer_to(node.address, damaged(header(f"topic={node.ns}/points/xyz")))
        answer_to(node.address, damaged(header(f"service={node.ns}/is_connected") + 2 * block(b"")))
        assert post(node.api, damaged(call)) in (200, 400)
    wait_for(lambda: not node.subscribers("points/xyz"), "the node to forget them")
