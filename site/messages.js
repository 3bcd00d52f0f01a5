// What the page and its worker say to each other. `caliblab.web.session` answers the requests.

/**
 * @typedef {Record<string, string>} Texts
 * @typedef {{type: "open", files: File[], form: string[][]}} Open
 * @typedef {Open
 *   | {type: "link", fields: Texts, fresh: boolean}
 *   | {type: "update", texts: Texts}
 *   | {type: "step"}
 *   | {type: "example", name: string}
 *   | {type: "download", kind: string}} Request
 */

/**
 * @typedef {object} Reply
 * @property {Texts} fragments new HTML, by element id
 * @property {boolean} waiting whether slow results remain, for which to send "step"
 * @property {Texts} [values] every setting, when the controls were made anew
 * @property {string[]} [reset] the settings that name something in the data, which new data resets
 * @property {Texts} [link] the fields of the URL's fragment
 * @property {Texts} [problems] why a control's value cannot be used, by setting
 * @property {boolean} [refused] the request failed, and the analysis is as it was
 * @property {string} [download] the name to save `blob` under
 * @property {Blob} [blob]
 */

/**
 * @typedef {{type: "progress", text: string, fraction?: number}
 *   | {type: "started"}
 *   | {type: "reply", reply: Reply}
 *   | {type: "failure", text: string}} Message
 */

export {};
