// Each part of the page watches the server's state and sends it actions. None keeps a copy of its own.

import "./panels/files.js";
import "./canvas/gestures.js";
import "./panels/learning.js";
import "./panels/options.js";
import "./panels/strip.js";
import "./panels/styles.js";
import { connect } from "./server.js";

connect();
