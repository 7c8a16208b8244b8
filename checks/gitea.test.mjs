// A real API, imported from the document that it serves.

import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { errand } from "./support/errand.mjs";
import { freeAddress } from "./support/network.mjs";
import { Child } from "./support/process.mjs";

const NOBODY = 65534;

const PROGRAM = `
  const { name: repo, owner: { login: owner } } = await codemode.createCurrentUserRepo({ name: "errands" });
  for (let number = 1; number <= 60; number++) {
    await codemode.issueCreateIssue({ owner, repo, title: "Errand " + number });
  }
  const titles = [];
  let pages = 0;
  for (let next = { limit: 25 }; next; pages++) {
    const issues = await codemode.issueListIssues({ owner, repo, ...next });
    titles.push(...issues.map((issue) => issue.title));
    next = codemode.headers(issues).next;
  }
  return { issues: titles.length, distinct: new Set(titles).size, pages };`;

async function startGitea(t) {
  // Gitea refuses to run as root, and no other user can enter the checks' own temporary folder.
  const isRoot = process.getuid() === 0;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "errand-gitea-"));
  const children = [];
  t.after(async () => {
    await Promise.all(children.map((child) => child.stop()));
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  const origin = `http://${await freeAddress()}`;
  const config = path.join(folder, "app.ini");
  const settings = `
    RUN_USER = ${isRoot ? "nobody" : os.userInfo().username}
    WORK_PATH = ${folder}
    [server]
    HTTP_ADDR = 127.0.0.1
    HTTP_PORT = ${new URL(origin).port}
    ROOT_URL = ${origin}/
    DISABLE_SSH = true
    OFFLINE_MODE = true
    [database]
    DB_TYPE = sqlite3
    [security]
    INSTALL_LOCK = true
    [picture]
    DISABLE_GRAVATAR = true
    [cron.update_checker]
    ENABLED = false`;
  fs.writeFileSync(config, settings.replace(/^ +/gm, ""));
  if (isRoot) for (const it of [folder, config]) fs.chownSync(it, NOBODY, NOBODY);

  const launch = (line) => {
    const asNobody = isRoot ? ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [];
    const [command, ...args] = [...asNobody, "gitea", "--config", config, ...line.split(" ")];
    children.push(new Child(command, args, { cwd: folder, env: { HOME: folder, ...(isRoot && { USER: "nobody" }) } }));
    return children.at(-1);
  };
  const gitea = async (line) => {
    const { status, stdout, stderr } = await launch(line).ended();
    assert.equal(status, 0, `gitea ${line}: ${stdout}${stderr}`);
    return stdout.trim().split("\n").at(-1);
  };
  await gitea("migrate");
  await gitea(
    "admin user create --username ada --email ada@example.com --random-password --must-change-password=false",
  );
  const token = await gitea("admin user generate-access-token --username ada --scopes all --raw");
  const isUp = async () => (await fetch(`${origin}/api/healthz`).catch(() => undefined))?.ok;
  await launch("web").ready(isUp);
  return { origin, token };
}

test("one program creates 60 issues in Gitea, and pages through them by Link header", async (t) => {
  const { origin, token } = await startGitea(t);
  const source = ["--openapi", `${origin}/swagger.v1.json`, "--base-url", `${origin}/api/v1`];
  const args = ["run", "-", "--allow-writes", ...source, "--header", `Authorization: token ${token}`];
  const { status, stdout, stderr } = await errand(args, { input: PROGRAM });
  assert.equal(status, 0, stderr);
  assert.deepEqual(JSON.parse(stdout), { issues: 60, distinct: 60, pages: 3 });
});
