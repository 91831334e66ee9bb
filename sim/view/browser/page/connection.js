// The link to the server, which mends itself.

/** @import { FromPage, Notice, Update } from "./messages.d.ts" */

const VERSION = 1;
const [WHOLE, LAST_PIECE] = [0, 2]; // the first byte of a binary message; see visitor.py
const CHECK_MS = 500;
const MOST_SILENT_CHECKS = 6; // counted, not timed, so that a page which was itself busy does not blame the link
const MOST_UNSENT_BYTES = 2 ** 17;

export class Connection {
  /** @type {WebSocket | null} */
  #socket = null;
  #page = crypto.getRandomValues(new Uint32Array(3)).join("-");
  #silentChecks = 0;
  #refused = false;
  #code = /^\/(\d*)$/.exec(location.pathname)?.[1] ?? ""; // kept until the server has answered it
  #handlers;

  /**
   * @param {object} handlers
   * @param {(notice: Notice) => void} handlers.notice
   * @param {(update: Update, data: Uint8Array) => void} handlers.update
   * @param {() => void} handlers.lost
   */
  constructor(handlers) {
    this.#handlers = handlers;
    history.replaceState(null, "", `/${location.search}`);
    this.open();
    setInterval(() => this.#check(), CHECK_MS);
  }

  open(code = this.#code) {
    this.#socket?.close();
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/session`);
    [this.#socket, this.#silentChecks, this.#refused] = [socket, 0, false];
    socket.binaryType = "arraybuffer";
    const token = localStorage.getItem("token") ?? "";
    socket.onopen = () => this.send({ type: "Hello", version: VERSION, page: this.#page, code, token });
    /** @type {Uint8Array<ArrayBuffer>[]} */
    const pieces = [];
    let earlier = Promise.resolve();
    socket.onmessage = ({ data }) => {
      this.#silentChecks = 0;
      earlier = earlier.then(() => this.#read(socket, data, pieces)).catch(reportError);
    };
  }

  /** @param {FromPage} message */
  send(message) {
    const socket = this.#socket;
    if (socket?.readyState !== WebSocket.OPEN) return;
    if (message.type !== "Tracking" || socket.bufferedAmount < MOST_UNSENT_BYTES) socket.send(JSON.stringify(message));
  }

  #check() {
    if (this.#refused) return;
    if (this.#socket?.readyState === WebSocket.CLOSED || ++this.#silentChecks > MOST_SILENT_CHECKS) {
      this.#handlers.lost();
      this.open();
    }
  }

  /**
   * @param {WebSocket} socket
   * @param {string | ArrayBuffer} data
   * @param {Uint8Array<ArrayBuffer>[]} pieces
   */
  async #read(socket, data, pieces) {
    if (socket !== this.#socket) return;
    if (typeof data === "string") {
      /** @type {Notice} */
      const notice = JSON.parse(data);
      if (notice.type === "Welcome") localStorage.setItem("token", notice.token);
      [this.#code, this.#refused] = ["", notice.type === "Refusal"];
      return this.#handlers.notice(notice);
    }
    const [kind] = new Uint8Array(data);
    let bytes = new Uint8Array(data, 1);
    if (kind !== WHOLE) {
      pieces.push(bytes);
      if (kind !== LAST_PIECE) return;
      const unpacked = new Blob(pieces.splice(0)).stream().pipeThrough(new DecompressionStream("deflate"));
      bytes = new Uint8Array(await new Response(unpacked).arrayBuffer());
      if (socket !== this.#socket) return;
    }
    const end = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
    this.#handlers.update(JSON.parse(new TextDecoder().decode(bytes.subarray(4, end))), bytes.subarray(end));
    this.send({ type: "Received" });
  }
}
