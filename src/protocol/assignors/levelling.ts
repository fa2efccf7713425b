import { Cohort, Holder, Topic, type Vertex } from './holdings';

/**
 * Moves partitions until no holder can pass one to a holder that has two fewer, directly or through others. No more
 * even assignment exists then, and one that was already so is left as it is.
 */
export function level(holders: readonly Holder[]): void {
  const parts = [holders];
  for (const part of parts) {
    const floor = Math.floor(part.reduce((sum, { load }) => sum + load, 0) / part.length);
    const ceiling = floor + 1;
    if (part.every(({ load }) => load === floor || load === ceiling)) continue;
    const members = new Set(part);
    // In this order nobody gives up a partition that the final shares would have let it keep.
    shift(members, ceiling, floor);
    const notLight = new Set(shift(members, floor, floor));
    const heavy = shift(members, ceiling, ceiling);
    // The heavy can pass nothing to the rest, and the light can get nothing from them. Each has a mean of its own.
    const light = part.filter((holder) => !notLight.has(holder));
    parts.push(heavy, light);
  }
}

/**
 * Passes as many partitions as it can from holders with more than `over` to those with fewer than `under`: a maximum
 * flow by Dinic's method, whose shortest routes disturb the fewest members. Returns those still above `over`, and all
 * whom they can reach.
 */
function shift(members: ReadonlySet<Holder>, over: number, under: number): Holder[] {
  const isTaker = (vertex: Vertex): boolean => vertex instanceof Holder && vertex.load < under;
  while (true) {
    const search = {};
    const givers = [...members].filter(({ load }) => load > over);
    if (!layOutRoutes(search, givers, members, isTaker))
      return [...members].filter((holder) => holder.search === search);
    for (const giver of givers) {
      while (giver.load > over) {
        const route = routeFrom(giver, isTaker);
        if (route === undefined) break;
        passAlong(route);
      }
    }
  }
}

/** Searches breadth first, as far as the nearest takers. False if there are none. */
function layOutRoutes(
  search: object,
  givers: readonly Holder[],
  members: ReadonlySet<Holder>,
  isTaker: (vertex: Vertex) => boolean,
): boolean {
  let layer: Vertex[] = [];
  const reach = (vertex: Vertex, depth: number): void => {
    vertex.reach(search, depth);
    layer.push(vertex);
  };
  for (const giver of givers) reach(giver, 0);
  for (let depth = 1; layer.length > 0 && !layer.some(isTaker); depth++) {
    const previous = layer;
    layer = [];
    for (const from of previous) {
      for (const to of arrowsFrom(from, members)) {
        if (to.search !== search) reach(to, depth);
        if (to.depth === depth) from.addArrow(to);
      }
    }
  }
  return layer.length > 0;
}

function arrowsFrom(vertex: Vertex, members: ReadonlySet<Holder>): readonly Vertex[] {
  if (vertex instanceof Holder) return vertex.topicsByCount();
  if (vertex instanceof Topic) return vertex.cohorts;
  return vertex instanceof Cohort ? vertex.holders.filter((holder) => members.has(holder)) : [];
}

/** Follows the next arrow of each vertex, and drops the arrows that lead nowhere. */
function routeFrom(giver: Holder, isTaker: (vertex: Vertex) => boolean): Vertex[] | undefined {
  const route: Vertex[] = [giver];
  for (let here = route.at(-1); here !== undefined; here = route.at(-1)) {
    if (isTaker(here)) return route;
    const next = here.nextArrow();
    if (next === undefined) {
      route.pop();
      route.at(-1)?.dropArrow();
    } else {
      route.push(next);
    }
  }
  return undefined;
}

function passAlong(route: readonly Vertex[]): void {
  let giver: Holder | undefined;
  let topic: Topic | undefined;
  for (const vertex of route) {
    if (vertex instanceof Topic) topic = vertex;
    if (!(vertex instanceof Holder)) continue;
    if (giver !== undefined && topic !== undefined) {
      vertex.take(topic, giver.release(topic));
      // A giver draws on its topics in turn, so that a busy topic doesn't go to one member whole.
      if (giver.movable.has(topic)) giver.postponeArrow();
      else giver.dropArrow();
    }
    giver = vertex;
  }
}
