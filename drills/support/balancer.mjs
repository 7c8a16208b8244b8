// HAProxy in front of the replicas.

import fs from "node:fs";
import path from "node:path";
import { temporaryFolder } from "../../checks/support/environment.mjs";
import { until } from "../../checks/support/process.mjs";

/** @import { Scope } from "./scope.mjs" */

/**
 * It tries again only if it could not connect, so a request that a replica drops is lost to the client.
 * @param {Scope} scope
 * @param {string} origin
 * @param {string[]} addresses
 */
export async function startBalancer(scope, origin, addresses) {
  const config = path.join(temporaryFolder(), "haproxy.cfg");
  fs.writeFileSync(
    config,
    `global
      nbthread 1
      maxconn 400
      log stdout format raw local0
    listen errand
      bind ${new URL(origin).host}
      mode http
      balance roundrobin
      http-reuse always
      retry-on conn-failure
      retries 3
      option redispatch 1
      timeout connect 5s
      timeout check 5s
      timeout client 120s
      timeout server 120s
      option httpchk GET /readyz
      default-server check inter 250ms fall 2 rise 1
      stats uri /haproxy
      log global
      option dontlog-normal
      capture request header x-run len 40
      log-format "%[capture.req.hdr(0)] %s"
      ${addresses.map((address, number) => `server replica${number} ${address}`).join("\n")}\n`,
  );
  // Debian's is in a folder that only root has on the PATH.
  const child = scope.start("haproxy", ["-db", "-f", config], { env: { PATH: `${process.env.PATH}:/usr/sbin` } });
  const statistics = () =>
    fetch(`${origin}/haproxy;csv`).then(
      (it) => it.text(),
      () => "",
    );
  await child.ready(statistics);

  return {
    /** @param {number} number */
    untilUp: (number) =>
      until(`HAProxy to use replica ${number}`, async () =>
        new RegExp(`^errand,replica${number},.*,UP,.*,L7OK,`, "m").test(await statistics()),
      ),
    /**
     * The number of the replica that a failed request was sent to. HAProxy logs that only for a connection's first.
     * @param {string} run
     */
    routeOf: (run) => Number(new RegExp(`^${run} replica(\\d+)$`, "m").exec(child.stdout)?.[1]),
  };
}
