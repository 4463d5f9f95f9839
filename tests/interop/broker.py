"""A real Kafka broker, its own controller, on loopback."""

from confluent_kafka.admin import AdminClient, NewTopic

from tests.interop.java import java, run
from tests.support.processes import Process, eventually, free_port

USER, PASSWORD = "lineage", "0.10 of a secret"
_CLUSTER = "bGluZWFnZS1tZXNoLXRlc3"
_SETTINGS = """\
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@{controller}
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAINTEXT
listeners=PLAINTEXT://{address},SECURE://{secure},CONTROLLER://{controller}
advertised.listeners=PLAINTEXT://{address},SECURE://{secure}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT
listener.name.secure.sasl.enabled.mechanisms=PLAIN
listener.name.secure.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule \
required user_{user}="{password}";
listener.name.secure.ssl.keystore.type=PEM
listener.name.secure.ssl.keystore.location={folder}/keystore.pem
log.dirs={folder}/logs
log.cleaner.dedupe.buffer.size=4194304
auto.create.topics.enable=false
message.max.bytes=33554432
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
broker.session.timeout.ms=4000
broker.heartbeat.interval.ms=500
"""


class Kafka(Process):
    """`address` is open; `secure` wants TLS, under `certificate`, and a password."""

    def __init__(self, folder):
        self.address, self.secure, controller = (f"127.0.0.1:{free_port()}" for _ in range(3))
        self.certificate = folder / "certificate.pem"
        self._make_certificate(folder)
        settings = folder / "server.properties"
        places = {"address": self.address, "secure": self.secure, "controller": controller, "folder": folder}
        settings.write_text(_SETTINGS.format(**places, user=USER, password=PASSWORD))
        run(java(["kafka"], "kafka.tools.StorageTool", "format", "-t", _CLUSTER, "-c", settings))
        super().__init__(java(["kafka"], "kafka.Kafka", settings), folder / "kafka.log")

    def _make_certificate(self, folder):
        key = folder / "key.pem"
        subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
        files = ["-keyout", key, "-out", self.certificate]
        run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files])
        (folder / "keystore.pem").write_text(key.read_text() + self.certificate.read_text())

    def is_ready(self):
        return "Kafka Server started" in self.log.read_text()

    def create(self, topic, partitions=4):
        admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0})
        admin.create_topics([NewTopic(topic, partitions, 1)])[topic].result(60)
        eventually(lambda: len(admin.list_topics(topic, 30).topics[topic].partitions) == partitions)
        return topic
