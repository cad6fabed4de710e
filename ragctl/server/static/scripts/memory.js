// What a tab keeps across a reload. It never reaches the server, and goes with the tab or with signing out.

const PREFIX = "ragctl-tab-";

/** This tab's store and the device's, or neither if the browser is set to keep nothing. */
export function stores() {
  try {
    return [sessionStorage, localStorage];
  } catch {
    return [];
  }
}

export const recall = (name) => JSON.parse(stores()[0]?.getItem(PREFIX + name) ?? "null");

/** False if there is no room for it. */
export function remember(name, value) {
  try {
    stores()[0]?.setItem(PREFIX + name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function forgetAll() {
  const [tab] = stores();
  for (const key of Object.keys(tab ?? {})) if (key.startsWith(PREFIX)) tab.removeItem(key);
}
