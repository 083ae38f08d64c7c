// A lexer whose rules are tables in RAM. Written by Lexloom, whose docs/hardware.md describes it.
//
// The kinds of the rules that it was sized for:
@KINDS

`default_nettype none

module lexloom_core #(
    // The sizes of the tables. An image loads into any core that is at least as large.
    parameter NODE_BITS = @NODE_BITS,  // at least CLASS_BITS
    parameter CLASS_BITS = @CLASS_BITS,
    parameter STATE_BITS = @STATE_BITS,
    parameter ACTION_BITS = @ACTION_BITS,
    // It can back up over 2**WINDOW_BITS - 2 characters, and remember 2**STACK_BITS modes.
    parameter WINDOW_BITS = 6,
    parameter STACK_BITS = 4,
    parameter OFFSET_BITS = 32
) (
    input wire clk,
    input wire reset,

    // UTF-8. A beat with in_end carries no byte, and ends a text.
    input  wire       in_valid,
    output wire       in_ready,
    input  wire [7:0] in_byte,
    input  wire       in_end,

    output reg                   out_valid,
    input  wire                  out_ready,
    output reg [2:0]             out_status,
    output reg [31:0]            out_kind,
    output reg [OFFSET_BITS-1:0] out_start,
    output reg [OFFSET_BITS-1:0] out_length,

    // A line of an image, between two texts. If one does not fit, too_large stops all input.
    input wire        load,
    input wire [31:0] load_address,
    input wire [63:0] load_data,
    output reg        too_large
);
    localparam [2:0] TOKEN = 0, END = 1, OVERRUN = 4, BAD_STACK = 5;
    localparam [1:0] PUSH = 1, GOTO = 2, POP = 3;
    localparam [CLASS_BITS-1:0] EDGE = 0, BROKEN = 1;
    localparam [STATE_BITS-1:0] DROP_ROW = 0, MAIN_ROW = 1;

    // Verilog-2005 can stop a build only by naming a module that does not exist.
    generate
        if (NODE_BITS < CLASS_BITS || NODE_BITS < 2 || NODE_BITS > 18 || CLASS_BITS > 12 || STATE_BITS > 18
                || ACTION_BITS > 18 || WINDOW_BITS < 2 || STACK_BITS < 1)
            a_parameter_is_out_of_range refusal();
    endgenerate

    // The tables.

    reg [NODE_BITS:0] nodes [0:(64 << NODE_BITS) - 1];
    reg [ACTION_BITS+STATE_BITS+1:0] cells [0:(1 << (STATE_BITS + CLASS_BITS)) - 1];
    reg [STATE_BITS+39:0] actions [0:(1 << ACTION_BITS) - 1];

    wire [1:0] load_table = load_address[31:30];
    wire [17:0] load_row = load_address[29:12];
    wire [11:0] load_column = load_address[11:0];

    always @(posedge clk) begin
        if (load && load_table == 0)
            nodes[{load_row[NODE_BITS-1:0], load_column[5:0]}] <= {load_data[32], load_data[NODE_BITS-1:0]};
        if (load && load_table == 1)
            cells[{load_row[STATE_BITS-1:0], load_column[CLASS_BITS-1:0]}] <=
                {load_data[40 +: ACTION_BITS], load_data[33:32], load_data[STATE_BITS-1:0]};
        if (load && load_table == 2)
            actions[load_row[ACTION_BITS-1:0]] <= load_data[STATE_BITS+39:0];
        if (reset)
            too_large <= 0;
        else if (load && (load_table == 0 ? load_row >> NODE_BITS != 0
                : load_table == 1 ? load_row >> STATE_BITS != 0 || load_column >> CLASS_BITS != 0
                : load_row >> ACTION_BITS != 0))
            too_large <= 1;
    end

    // Bytes become characters, each a class and a width, which queue in the window.

    reg [CLASS_BITS+1:0] window [0:(1 << WINDOW_BITS) - 1];
    // Where the next character goes, the next to be read, and the oldest that may be read again.
    reg [WINDOW_BITS:0] written, reading, held;
    wire [WINDOW_BITS:0] filled = written - held;
    wire is_full = filled[WINDOW_BITS];

    reg [NODE_BITS:0] node;
    reg [1:0] more_bytes;
    reg has_byte, has_ended, is_broken;
    wire is_inside = !has_ended && !is_broken && !node[NODE_BITS];
    wire queues = has_byte && !is_inside && !is_full;
    // A text that ends inside a character queues twice.
    wire queues_again = is_broken && has_ended;
    assign in_ready = !too_large && (!has_byte || is_inside || (queues && !queues_again));
    wire takes = in_valid && in_ready;
    wire [NODE_BITS+5:0] node_address = is_inside ? {node[NODE_BITS-1:0], in_byte[5:0]} : in_byte;

    always @(posedge clk) begin
        if (takes)
            node <= nodes[node_address];
        if (queues)
            window[written[WINDOW_BITS-1:0]] <= {more_bytes, is_broken ? BROKEN : has_ended ? EDGE : node[CLASS_BITS-1:0]};
        if (reset) begin
            // As if a text had just ended, so that the first one has an edge before it.
            {written, more_bytes, is_broken} <= 0;
            {has_byte, has_ended} <= 2'b11;
        end else begin
            written <= written + queues;
            if (takes) begin
                {has_byte, has_ended} <= {1'b1, in_end};
                is_broken <= is_inside && (in_end || in_byte[7:6] != 2'b10);
                more_bytes <= is_inside ? more_bytes + 1'b1 : 2'b0;
            end else if (queues && queues_again)
                is_broken <= 0;
            else if (queues)
                has_byte <= 0;
        end
    end

    // Each character steps the automaton. Its cell is acted on one clock later, as the next steps.

    reg [ACTION_BITS+STATE_BITS+1:0] entry;
    reg has_entry;
    reg [2:0] entry_width;
    reg [WINDOW_BITS:0] entry_place;
    // After backing up, the state is a mode's row, and the character the one before the token.
    reg is_restarting, rereads;
    reg [STATE_BITS-1:0] restart_row;

    // The last match of the token in hand, and whether the window has had to let go of its end.
    reg [ACTION_BITS-1:0] last_action;
    reg is_lost;
    reg [OFFSET_BITS-1:0] position, start, last_end;
    // Unmatched characters before the token, which come out as one.
    reg has_gap;
    reg [OFFSET_BITS-1:0] gap_start;

    reg [STATE_BITS-1:0] mode;
    // Whether a skipped rule has pushed, as a comment's does. The text must not end then.
    reg is_hiding;
    reg [STATE_BITS:0] stack [0:(1 << STACK_BITS) - 1];
    reg [STACK_BITS:0] depth;
    wire [STACK_BITS-1:0] top = depth[STACK_BITS-1:0] - 1'b1;

    wire [ACTION_BITS-1:0] entry_action = entry[STATE_BITS+2 +: ACTION_BITS];
    wire accepts = entry_action != 0;
    wire ends = has_entry && entry[STATE_BITS];
    wire [OFFSET_BITS-1:0] token_end = accepts ? position : last_end;

    wire [STATE_BITS+39:0] action = actions[accepts ? entry_action : last_action];
    wire [2:0] own_status = action[34:32];
    wire skips = action[35], is_gap = action[36], is_strict = action[37];
    wire [1:0] change = action[39:38];
    wire is_stack_bad = change == PUSH ? depth[STACK_BITS]
        : is_strict && (change == POP ? depth == 0 : own_status == END && is_hiding);
    wire [2:0] status = own_status == TOKEN && is_lost && !accepts ? OVERRUN : is_stack_bad ? BAD_STACK : own_status;
    wire [STATE_BITS-1:0] next_mode = status != TOKEN ? MAIN_ROW
        : change == PUSH || change == GOTO ? action[40 +: STATE_BITS]
        : change == POP && depth != 0 ? stack[top][STATE_BITS-1:0] : mode;

    wire can_send = !out_valid || out_ready;
    wire widens_gap = status == TOKEN && is_gap;
    // A fault leaves open where a gap before it would have ended, so the fault takes it in.
    wire sends_gap = ends && has_gap && !widens_gap && (status == TOKEN || status == END);
    wire sends_token = ends && !sends_gap && !widens_gap && (status != TOKEN || !skips);
    wire waits = sends_gap || (sends_token && !can_send);
    wire restarts = ends && (entry[STATE_BITS+1] || status != TOKEN);

    wire [WINDOW_BITS:0] unread = written - reading;
    // The row for a text's start is not read before its first character, since a load may come first.
    wire steps = !waits && !restarts && unread > (is_restarting && rereads);
    wire [CLASS_BITS+1:0] character = window[reading[WINDOW_BITS-1:0]];
    wire [STATE_BITS-1:0] state = is_restarting ? restart_row : entry[STATE_BITS-1:0];

    always @(posedge clk) begin
        if (steps) begin
            entry <= cells[{state, character[CLASS_BITS-1:0]}];
            entry_width <= is_restarting && rereads ? 3'd0 : character[CLASS_BITS +: 2] + 3'd1;
            entry_place <= reading;
            reading <= reading + 1'b1;
            is_restarting <= 0;
        end

        if (can_send) begin
            out_valid <= sends_gap || sends_token;
            out_status <= sends_gap ? TOKEN : status;
            out_kind <= sends_gap ? ~32'd0 : status == TOKEN ? action[31:0] : 32'd0;
            out_start <= has_gap ? gap_start : status == END ? 0 : start;
            out_length <= sends_gap ? start - gap_start : status == TOKEN ? token_end - start : 0;
            if (sends_gap)
                has_gap <= 0;
        end

        if (!waits)
            has_entry <= steps;
        if (has_entry && !waits) begin
            position <= position + entry_width;
            if (accepts)
                {last_action, last_end, is_lost} <= {entry_action, position, 1'b0};
            if (accepts || is_lost)
                held <= entry_place - 1'b1;
            if (ends) begin
                {start, mode, is_lost, has_gap} <= {token_end, next_mode, 1'b0, widens_gap};
                if (!has_gap)
                    gap_start <= start;
                if (status != TOKEN)
                    {depth, is_hiding} <= 0;
                else if (change == PUSH) begin
                    stack[depth[STACK_BITS-1:0]] <= {is_hiding, mode};
                    depth <= depth + 1'b1;
                    is_hiding <= is_hiding || skips;
                end else if (change == POP && depth != 0) begin
                    depth <= depth - 1'b1;
                    is_hiding <= stack[top][STATE_BITS];
                end
            end
            if (restarts) begin
                {is_restarting, rereads} <= {1'b1, status == TOKEN || status == END};
                restart_row <= status == TOKEN || status == END ? next_mode : DROP_ROW;
                position <= status == TOKEN ? token_end : 0;
                if (status == TOKEN)
                    reading <= accepts ? entry_place - 1'b1 : held;
                else
                    {reading, held, start} <= {entry_place, entry_place, {OFFSET_BITS{1'b0}}};
            end
        end else if (!has_entry && unread == 0 && is_full) begin
            is_lost <= 1;
            held <= reading - 1'b1;
        end

        if (reset) begin
            {out_valid, has_entry, is_lost, has_gap, is_hiding, depth, reading, held, position, start, last_action} <= 0;
            {is_restarting, rereads, restart_row, mode} <= {2'b11, MAIN_ROW, MAIN_ROW};
        end
    end
endmodule

`default_nettype wire
