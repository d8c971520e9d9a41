// A page has one scope for as long as it is loaded, so nothing can carry over into another.
export const scope = new URLSearchParams(location.search).get("scope") || "default";

/** `status` is 0 if no reply came, and 409 if the memory has changed since it was shown. */
export class Failure extends Error {
  constructor(message, status = 400) {
    super(message);
    this.status = status;
    this.outdated = status === 409;
  }
}

/** No token has other characters than these, and a header can't hold them all. */
export const setToken = (token) => sessionStorage.setItem("token", token.replace(/[^!-~]/g, ""));
export const hasToken = () => Boolean(sessionStorage.getItem("token"));

export async function request(path, body, options = {}) {
  const headers = { "Content-Type": "application/json" };
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem("token")}`;
  let response, text;
  try {
    response = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), ...options });
    text = await response.text();
  } catch {
    throw new Failure("The server did not answer. Check that heedful serve is running, then try again.", 0);
  }
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const reply = isJson && text ? JSON.parse(text) : null;
  if (response.ok) return reply;
  if (response.status === 401) throw new Failure("The server needs a valid token.", 401);
  throw new Failure(reply?.error?.message ?? `The server answered with status ${response.status}.`, response.status);
}

/** The routes that only this page uses. `query` is an object, or a list of pairs. */
export const get = (route, query = {}) => request(`${address(route)}&${new URLSearchParams(query)}`);
export const post = (route, body, options) => request(address(route), body, options);
const address = (route) => `v1/page/${route}?${new URLSearchParams({ scope })}`;

/** A verb of the REST interface. */
export const verb = (name, body) => request(`v1/scopes/${encodeURIComponent(scope)}/${name}`, body);

/** Tells the server that a preview won't be saved. If that fails, it expires there anyway. */
export const discard = (preview) => preview && post("discard", { preview }, { keepalive: true }).catch(() => {});

/** Orders the reads for one place on the page: a reply that a later read has overtaken never arrives. */
export class Latest {
  #number = 0;

  read(reply) {
    const own = ++this.#number;
    const ifLatest = (settle) => (value) => own === this.#number && settle(value);
    return new Promise((resolve, reject) => reply.then(ifLatest(resolve), ifLatest(reject)));
  }

  abandon() {
    this.#number++;
  }
}
