// Moves each hand that the server drew, and what it holds, on to the headset's newest pose.
// A digit in the air follows its own joints. One on a surface moves with the palm, so that it stays on what it holds.

import {
  add,
  blend,
  compose,
  cross,
  invert,
  lerp,
  motion,
  multiply,
  rotate,
  scale,
  subtract,
  transform,
  turnBetween,
} from "./geometry.js";

/** @import { Hand, Parts, Pose, Side, Tracking } from "./messages.d.ts" */
/** @import { Resources } from "./resources.js" */

const REPORTS_KEPT = 256;
const MOST_SHARE = 4; // as far as playout.py extrapolates
const STILL = [0, 0, 0, 0, 0, 0, 1];
const [WRIST, INDEX_KNUCKLE, MIDDLE_KNUCKLE, LITTLE_KNUCKLE] = [0, 5, 9, 17];

export class Latching {
  /** @type {Tracking[]} */
  #reports = [];
  /** @type {Set<number>} the buffers that were moved last time */
  #moved = new Set();

  /** @param {Tracking} report */
  add(report) {
    if (this.#reports.push(report) > REPORTS_KEPT) this.#reports.shift();
  }

  /**
   * @param {Parts} parts
   * @param {Pick<Resources, "override">} resources
   * @param {(side: Side, region: string) => number} glow
   */
  apply(parts, resources, glow) {
    /** @type {Map<number, Map<number, Pose>>} by buffer, then by place; an object in two hands follows the first */
    const held = new Map([...this.#moved].map((buffer) => [buffer, new Map()]));
    this.#moved.clear();
    for (const hand of parts.hands) {
      const motions = this.#motions(hand, parts.xr_to_world);
      resources.override(hand.bones, (values) => {
        parts.bones.forEach(({ keypoint, region }, bone) => {
          const [own, light] = [values.subarray(16 * bone), glow(hand.side, region)];
          if (light) lightUp(own, light, points(hand.keypoints)[4 * Math.ceil(keypoint / 4) || MIDDLE_KNUCKLE]);
          moveBone(own, motions[keypoint] ?? motions[WRIST]);
        });
      });
      for (const [buffer, start] of hand.held) {
        const places = held.get(buffer) ?? new Map();
        held.set(buffer, places.set(start, places.get(start) ?? motions[WRIST]));
        this.#moved.add(buffer);
      }
    }
    for (const [buffer, places] of held) {
      resources.override(buffer, (values) => {
        for (const [start, palm] of places) values.set(compose(palm, [...values.subarray(start, start + 7)]), start);
      });
    }
  }

  /**
   * The motion in the world of the bone that starts at each keypoint, or only the palm's.
   * @type {(hand: Hand, xrToWorld: Pose) => Pose[]}
   */
  #motions({ side, anchor, keypoints, free }, xrToWorld) {
    if (!anchor) return [STILL];
    const [kind, time] = anchor;
    // A hand that has just been lost stays where it was last seen, and does not jump back to the server's.
    const seen = this.#reports.flatMap((report) => {
      const numbers = kind === "controller" ? report.controllers[side]?.grip : report.hands[side];
      return numbers ? [{ time: report.time, numbers }] : [];
    });
    if (!seen.length) return [STILL];
    const newest = seen[seen.length - 1].numbers;
    const inWorld = (/** @type {number[]} */ numbers) => points(numbers).map((own) => transform(xrToWorld, own));
    if (kind === "joints") return boneMotions(points(keypoints), inWorld(newest), free);
    const after = seen.findIndex((own) => own.time >= time);
    const [start, end] = after < 0 ? seen.slice(-2) : [seen[after - 1], seen[after]];
    if (!(start && end && end.time > start.time)) return [STILL];
    const share = Math.min((time - start.time) / (end.time - start.time), MOST_SHARE);
    if (kind === "palm") return [palmMotion(inWorld(lerp(start.numbers, end.numbers, share)), inWorld(newest))];
    return [compose(compose(xrToWorld, newest), invert(compose(xrToWorld, blend(start.numbers, end.numbers, share))))];
  }
}

/** @type {(numbers: number[]) => number[][]} */
const points = (numbers) => Array.from({ length: 21 }, (_, index) => numbers.slice(3 * index, 3 * index + 3));

/** @type {(from: number[][], to: number[][]) => Pose} */
function palmMotion(from, to) {
  const ahead = (/** @type {number[][]} */ hand) => subtract(hand[MIDDLE_KNUCKLE], hand[WRIST]);
  const back = (/** @type {number[][]} */ hand) =>
    cross(ahead(hand), subtract(hand[INDEX_KNUCKLE], hand[LITTLE_KNUCKLE]));
  const swing = turnBetween(ahead(from), ahead(to));
  return motion(from[WRIST], to[WRIST], multiply(turnBetween(rotate(swing, back(from)), back(to)), swing));
}

/** @type {(from: number[][], to: number[][], free: number[]) => Pose[]} */
function boneMotions(from, to, free) {
  const palm = palmMotion(from, to);
  const carried = from.map((point) => transform(palm, point));
  const goals = carried.map((point, index) =>
    add(point, scale(subtract(to[index], point), free[(index - 1) >> 2] ?? 0)),
  );
  return carried.map((point, index) => {
    if (index % 4 === 0) return palm; // the wrist, or a fingertip, at which no bone starts
    const turn = turnBetween(subtract(carried[index + 1], point), subtract(goals[index + 1], goals[index]));
    return compose(motion(point, goals[index], turn), palm);
  });
}

/**
 * `values` start with a bone as in skinned.vert.glsl: three rows of its matrix, then where it touches and how firmly.
 * @type {(values: Float32Array, moved: Pose) => void}
 */
function moveBone(values, moved) {
  const turn = moved.slice(3);
  for (let column = 0; column < 4; column++) {
    const old = [values[column], values[4 + column], values[8 + column]];
    [values[column], values[4 + column], values[8 + column]] = column < 3 ? rotate(turn, old) : transform(moved, old);
  }
  values.set(transform(moved, [...values.subarray(12, 15)]), 12);
}

/**
 * A touch above 1 glows. After a tap, the bone touches nothing any more, so its digit's tip does.
 * @type {(values: Float32Array, light: number, tip: number[]) => void}
 */
function lightUp(values, light, tip) {
  if (!values[15]) values.set(tip, 12);
  values[15] = Math.max(values[15], Math.min(1, 4 * light)) + light;
}
