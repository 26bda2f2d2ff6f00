// A view's URL is its path and query after the #, which leaves the server's own paths to its API.
import { type Query, withQuery } from "./http.ts";
import { Store, useStore } from "./store.ts";

export interface Route {
  path: string;
  query: Record<string, string>;
}

function readRoute(): Route {
  const [, path = "", query = ""] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { path: path.replace(/\/+$/, "") || "/", query: Object.fromEntries(new URLSearchParams(query)) };
}

const route = new Store(readRoute());
addEventListener("hashchange", () => route.set(readRoute()));

export function useRoute(): Route {
  return useStore(route);
}

export function href(path: string, query?: Query): string {
  return `#${withQuery(path, query)}`;
}

/** The present view, with some of its query changed. */
export function hrefWith(changes: Query): string {
  return href(route.get().path, { ...route.get().query, ...changes });
}

export function go(target: string): void {
  location.hash = target;
}

/** The same, leaving the present URL out of the history. */
export function replace(target: string): void {
  history.replaceState(null, "", target);
  route.set(readRoute());
}
