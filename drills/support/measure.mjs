// Statistics, and what Linux says of a process.

import fs from "node:fs";

/** @import { Replica } from "./service.mjs" */

/** @param {number} value */
export const round = (value) => Math.round(value * 100) / 100;

/**
 * By nearest rank.
 * @param {number[]} values
 * @param {number} percent
 */
export const percentile = (values, percent) =>
  values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];

/**
 * Anonymous resident memory, which the kernel cannot take back. It is NaN once the process has ended.
 * @param {Replica} replica
 */
export function memoryMib({ child }) {
  const status = child.running ? fs.readFileSync(`/proc/${child.pid}/status`, "utf8") : "";
  return Number(/^RssAnon:\s+(\d+)/m.exec(status)?.[1]) / 1024;
}

/** @param {Replica} replica */
export function cpuSeconds({ child }) {
  const fields = fs.readFileSync(`/proc/${child.pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

/** @param {Replica} replica */
export const descriptors = ({ child }) => fs.readdirSync(`/proc/${child.pid}/fd`).length;
