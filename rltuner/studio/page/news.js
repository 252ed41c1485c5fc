// What changes in one place is told to every other, in this tab and in the studio's other tabs.
const here = new EventTarget(), channel = new BroadcastChannel("studio");

channel.onmessage = ({ data: [kind, detail] }) => here.dispatchEvent(new CustomEvent(kind, { detail }));

export function tell(kind, detail = null) {
  here.dispatchEvent(new CustomEvent(kind, { detail }));
  channel.postMessage([kind, detail]);
}

export const hear = (kind, listener) => here.addEventListener(kind, ({ detail }) => listener(detail));
