"""Callers of a service on this machine, each on one connection that it keeps open."""

import http.client
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing


class Caller:
    def __init__(self, port, **headers):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self.headers = {"Content-Type": "application/json"} | headers

    def send(self, body=None, route="/decide"):
        """The response, with its `text`. Anything but bytes is sent as JSON."""
        content = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        self.connection.request("GET" if body is None else "POST", route, content, self.headers)
        response = self.connection.getresponse()
        response.text = response.read().decode()
        return response

    def once(self, body=None, route="/decide"):
        with closing(self.connection):
            return self.send(body, route)


def as_records(table):
    return json.loads(table.to_json(orient="records", double_precision=15))


def under_load(port, records, meanwhile, callers=4):
    """Call until `meanwhile` returns, each time with a new id.

    Gives the status and the model's version by id, the seconds, and how many callers were cut off.
    """
    answers, ended = {}, []

    def call(number):
        caller, count = Caller(port), 0
        try:
            while not ended:
                id_ = f"{number}-{(count := count + 1)}"
                response = caller.send(records[count % len(records)] | {"application_id": id_})
                answers[id_] = response.status, response.getheader("X-Model-Version")
        except (OSError, http.client.HTTPException):
            return True
        finally:
            caller.connection.close()
        return False

    with ThreadPoolExecutor(callers) as pool:
        started, calls = time.perf_counter(), [pool.submit(call, k) for k in range(callers)]
        try:
            meanwhile(answers)
        finally:
            ended.append(True)
        cut_off = sum(each.result() for each in calls)
    return answers, time.perf_counter() - started, cut_off
