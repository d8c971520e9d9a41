// What the token may do, and whether the memory has changed: here, in another tab, or by anybody else.
import { get } from "./api.js";

const EVERY = 4000;
const tabs = new BroadcastChannel("heedful");
const events = new EventTarget();
let asked = 0;
let heard = 0;
let withdrawals = 0;

export const state = {};

/**
 * "state": it was read, or with an error as `detail`, could not be.
 * "rights": it was read for the first time, or the token can now do other things.
 * "changed": something was written.
 * "withdrawn": text may have been withheld or erased, so every copy of stored text must leave the page.
 */
export const on = (name, listener) => events.addEventListener(name, listener);
const tell = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));

export async function refresh() {
  const own = ++asked;
  const reply = await get("state").catch((error) => error);
  if (own < heard) return;
  heard = own;
  if (reply instanceof Error) return tell("state", reply);
  const { stamp, removals, rights } = state;
  Object.assign(state, reply, { changes: reply.owner && reply.writes });
  state.rights = ["owner", "writes", "changes", "everywhere"].filter((right) => state[right]).join(" ");
  tell("state");
  if (rights !== state.rights) tell("rights");
  if (removals && removals !== reply.removals) tell("withdrawn");
  if (stamp && stamp !== reply.stamp) tell("changed");
}

/** Awaits a `read()` that may quote stored text. Resolves to its reply, and to whether text was withdrawn meanwhile. */
export async function quoting(read) {
  await refresh(); // An earlier change, heard of late, would take a good reply down.
  const before = withdrawals;
  return [await read(), withdrawals !== before];
}

on("withdrawn", () => withdrawals++);

/** Awaits a write. If no reply came it may have happened all the same, so the page reads again either way. */
export async function writing(reply, { withdraws = true } = {}) {
  try {
    const result = await reply;
    if (withdraws) tell("withdrawn");
    tabs.postMessage(withdraws);
    return result;
  } catch (error) {
    if (error.status === 0) error.message = `${error.message} The change may or may not have been made.`;
    throw error;
  } finally {
    refresh();
  }
}

export function watch() {
  const ifVisible = () => document.hidden || refresh();
  tabs.onmessage = ({ data: withdraws }) => {
    if (withdraws) tell("withdrawn");
    refresh();
  };
  document.addEventListener("visibilitychange", ifVisible);
  const poll = () => setTimeout(async () => (await ifVisible(), poll()), EVERY);
  poll();
  refresh();
}
