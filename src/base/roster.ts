export interface Place {
  /** Does nothing the second time. */
  leave(): void;
}

class Link<T> implements Place {
  previous: Link<T> = this;
  next: Link<T> = this;

  constructor(readonly member: T | undefined) {}

  leave(): void {
    this.previous.next = this.next;
    this.next.previous = this.previous;
    this.previous = this.next = this;
  }
}

/**
 * For members that come and go with each request, in the order of their coming. A long-lived `Set` won't do: V8 chains each table
 * that it outgrows to the next, so those who have left survive every young collection, which then takes milliseconds.
 */
export class Roster<T extends object> {
  /** A ring, in which this link alone has no member. */
  private readonly ends = new Link<T>(undefined);

  /** It counts them. */
  get size(): number {
    let count = 0;
    this.forEach(() => count++);
    return count;
  }

  get first(): T | undefined {
    return this.ends.next.member;
  }

  join(member: T): Place {
    const link = new Link(member);
    link.previous = this.ends.previous;
    link.next = this.ends;
    link.previous.next = this.ends.previous = link;
    return link;
  }

  /** `visit` must make nobody leave. */
  forEach(visit: (member: T) => void): void {
    for (let link = this.ends.next; link.member !== undefined; link = link.next) visit(link.member);
  }
}
