// What a drill is given, and what it gives back.

import { setMaxListeners } from "node:events";
import path from "node:path";
import { Child } from "../../checks/support/process.mjs";

/** @import { Options } from "../../checks/support/process.mjs" */
/** @typedef {{ errand: string, old?: string, runs: number, samples: number, memoryMib: number }} Settings */

/**
 * @typedef {object} Report
 * @property {Record<string, unknown>} figures
 * @property {Record<string, boolean>} conditions What must hold on any machine, however busy.
 * @property {Record<string, boolean>} [targets] What must hold for a release build on a quiet machine, at full size.
 */

/** @typedef {(scope: Scope) => Promise<Report>} Drill */

/** Owns all that one drill starts, and ends it however the drill does. */
export class Scope {
  /** @type {(() => unknown)[]} */
  #cleanUps = [];
  /** @type {[string, Child][]} */
  #servers = [];
  #closing = new AbortController();
  signal = this.#closing.signal;

  /** @param {Settings} settings */
  constructor(settings) {
    this.settings = settings;
    setMaxListeners(0, this.signal);
  }

  /** @param {() => unknown} cleanUp */
  after(cleanUp) {
    if (this.signal.aborted) cleanUp();
    else this.#cleanUps.push(cleanUp);
  }

  /**
   * @param {string} command
   * @param {string[]} args
   * @param {Options & { stopWith?: NodeJS.Signals }} [options]
   */
  start(command, args, { stopWith = "SIGKILL", ...options } = {}) {
    this.signal.throwIfAborted();
    const child = new Child(command, args, options);
    this.#servers.push([path.basename(command), child]);
    this.after(() => child.stop(stopWith));
    return child;
  }

  /**
   * Runs a command that must succeed, and gives its output.
   * @param {string} command
   * @param {string[]} args
   * @param {Options} [options]
   */
  async run(command, args, options) {
    const { status, stdout, stderr } = await this.start(command, args, options).ended();
    if (status !== 0) throw new Error(`${command} failed: ${stderr}`);
    return stdout;
  }

  /** The last that each process logged. */
  logs() {
    return this.#servers
      .filter(([, child]) => child.stderr)
      .map(([name, child]) => `--- ${name} (${child.pid})\n${child.stderr.split("\n").slice(-12).join("\n")}`)
      .join("");
  }

  async close() {
    this.#closing.abort();
    for (const cleanUp of this.#cleanUps.toReversed()) await Promise.try(cleanUp).catch(console.error);
  }
}
