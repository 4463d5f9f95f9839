"""Two real services, traced by OpenTelemetry's own libraries, which are told only where the node is.

python services.py NAME OTHERS_URL FOLDER; it prints its port.
"""

import sqlite3
import sys

import flask
import requests
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as GrpcExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as HttpExporter
from opentelemetry.instrumentation.flask import FlaskInstrumentor
from opentelemetry.instrumentation.requests import RequestsInstrumentor
from opentelemetry.instrumentation.sqlite3 import SQLite3Instrumentor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from werkzeug.serving import make_server

name, orders, folder = sys.argv[1:]
provider = TracerProvider(resource=Resource({"service.name": name}))
provider.add_span_processor(BatchSpanProcessor(GrpcExporter() if name == "orders" else HttpExporter()))
trace.set_tracer_provider(provider)
app = flask.Flask(__name__)
FlaskInstrumentor().instrument_app(app)
RequestsInstrumentor().instrument()
SQLite3Instrumentor().instrument()


def execute(statement, *values):
    with sqlite3.connect(f"{folder}/shop.db") as db:
        return db.cursor().execute(statement, values).fetchall()


@app.post("/checkout/<int:cents>")
def checkout(cents):
    return requests.post(f"{orders}/orders", json={"cents": cents}).json()


@app.post("/orders")
def add_order():
    return execute("INSERT INTO orders (total) VALUES (?)", flask.request.json["cents"])


@app.put("/orders/<int:number>/note")
def annotate(number):
    return execute("UPDATE orders SET note = 'gift' WHERE id = ?", number)


execute("CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, total INT, note TEXT)")
server = make_server("127.0.0.1", 0, app)
print("port", server.port, flush=True)
server.serve_forever()
