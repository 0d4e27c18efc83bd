"""A loopback server with the parts of Canvas's API that the grader uses, and its ways of failing."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "1~secret-token"
ASSIGNMENT = "/api/v1/courses/1/assignments/2"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, cut_off=False, **headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if cut_off else content)

    def do_GET(self):
        canvas, url = self.server.canvas, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        fault = canvas.fault(self.command, url.path)
        if self.server is canvas.storage:
            canvas.tokens_at_storage.append(self.headers.get("Authorization"))
            if self.command == "GET":
                return self.reply(canvas.files[url.path], cut_off=fault == "cut off")
            canvas.uploads.append(body)
            return self.reply(b"", 303, Location=f"{canvas.url}/api/v1/files/{len(canvas.uploads)}/create_success")
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            return self.reply({"errors": [{"message": "Invalid access token."}]}, 401, **{"WWW-Authenticate": "Bearer"})
        if fault in (403, 429, 500):
            return self.reply(b"Internal error" if fault == 500 else b"403 Forbidden (Rate Limit Exceeded)", fault)
        if self.command == "PUT" and canvas.settings.get("moderated_grading") and b"posted_grade" in body:
            return self.reply({"status": "unauthorized"}, 401)
        if fault == "hang":
            return threading.Event().wait(1)
        if fault == "drop before":
            return None
        result, options = canvas.route(self.command, url.path, parse_qs(url.query or body.decode()))
        return None if fault == "drop after" else self.reply(result, **options)

    do_POST = do_PUT = do_GET


class Canvas:
    def __init__(self):
        self.submissions, self.files, self.uploads, self.tokens_at_storage, self.faults = {}, {}, [], [], []
        self.settings = {}
        self.api, self.storage = (ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2))
        self.url, self.storage_url = (f"http://127.0.0.1:{server.server_port}" for server in (self.api, self.storage))
        for server in (self.api, self.storage):
            server.canvas = self
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        for server in (self.api, self.storage):
            server.shutdown()
            server.server_close()

    def enrol(self, user, content=None, name="answers.json", group=None):
        self.submissions[user] = {
            "user_id": user,
            "assignment_id": 2,
            "score": None,
            "entered_score": None,
            "submission_comments": [],
        }
        self.submissions[user] |= {
            "user": {"sortable_name": f"Simulated, {user}"},
            "group": {"id": group},
            "attempt": None,
            "submitted_at": None,
        }
        if content is not None:
            self.files[f"/stored/{user}"] = content
            attachment = {"id": user, "display_name": name, "size": len(content), "url": f"{self.url}/files/{user}"}
            self.submissions[user] |= {
                "attempt": 1,
                "submitted_at": "2027-03-04T17:15:02Z",
                "attachments": [attachment],
            }

    def fault(self, method, path):
        planned = next((fault for fault in self.faults if fault[0] == method and path.endswith(fault[1])), None)
        if planned:
            self.faults.remove(planned)
        return planned and planned[2]

    def route(self, method, path, form):
        if path.startswith("/files/"):
            return b"", {"status": 302, "Location": f"{self.storage_url}/stored/{path[7:]}"}
        if path.endswith("/comments/files"):
            return {"upload_url": f"{self.storage_url}/upload", "upload_params": {"key": "x"}}, {}
        if path.endswith("/create_success"):
            return {"id": int(path.split("/")[-2]), "url": "x"}, {}
        if path == f"{ASSIGNMENT}/submissions":
            start, everyone = int(form.get("page", [0])[0]), list(self.submissions.values())
            link = {"link": f'<{self.url}{path}?page={start + 10}>; rel="next"'} if start + 10 < len(everyone) else {}
            return everyone[start : start + 10], link
        if match := re.fullmatch(rf"{ASSIGNMENT}/submissions/(\d+)", path):
            return self.edit(self.submissions[int(match[1])], form) if method == "PUT" else self.submissions[
                int(match[1])
            ], {}
        return {
            "id": 2 if path == ASSIGNMENT else 1,
            "course_id": 1,
            "name": "Lab",
            "points_possible": 30,
            "post_manually": True,
            **self.settings,
        }, {}

    def edit(self, submission, form):
        """As Canvas does: a grade goes to the whole group, and a comment sent with it to the member of lowest id."""
        if "submission[posted_grade]" in form:
            score, group = float(form["submission[posted_grade]"][0]), submission["group"]["id"]
            members = [each for each in self.submissions.values() if group and each["group"]["id"] == group]
            if self.settings.get("grade_group_students_individually") or not members:
                members = [submission]
            for member in members:
                member |= {"entered_score": score, "score": score * 0.9}  # Canvas's own late policy.
            submission = min(members, key=lambda member: member["user_id"])
        if "comment[text_comment]" in form:
            comments = submission["submission_comments"]
            comments.append(
                {"id": len(comments), "comment": form["comment[text_comment]"][0], "files": form["comment[file_ids][]"]}
            )
        return submission
