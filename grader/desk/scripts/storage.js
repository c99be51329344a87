// What the browser keeps. Where it refuses to, that lasts as long as the page does.
function shelf(name) {
  const refused = new Map();
  return {
    get(key) {
      if (refused.has(key)) return refused.get(key);
      try {
        return JSON.parse(window[name].getItem(key));
      } catch {
        return null;
      }
    },
    keys() {
      try {
        return Object.keys(window[name]);
      } catch {
        return [];
      }
    },
    set(key, value) {
      try {
        if (value === null) window[name].removeItem(key);
        else window[name].setItem(key, JSON.stringify(value));
        refused.delete(key);
      } catch {
        refused.set(key, value);
      }
    },
  };
}

export const lasting = shelf("localStorage");
export const forThisTab = shelf("sessionStorage");
