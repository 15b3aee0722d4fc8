using Google.Protobuf;
using Ninegrid.Link;
using Ninegrid.Protocol;
using Ninegrid.Tests.Protocol;
using static Ninegrid.Tests.Link.LinkRig;
using Reason = Ninegrid.Gen.Close.Types.Reason;

namespace Ninegrid.Tests.Link;

public class TransferTests
{
    private const string Given = "tcp://127.0.0.1:9002", Machine = "tcp://127.0.0.1:9003";
    private const double HourMs = 3_600_000;

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public void A_transfer_loses_and_repeats_nothing_and_is_not_told(bool isResumable)
    {
        var rig = new LinkRig(options => options.ReconnectMs = isResumable ? 1000 : 0);
        var first = rig.Hello();
        Assert.True(first.FollowsTransfers);
        rig.Join(welcome => welcome.ResumeSecret = isResumable ? welcome.ResumeSecret : ByteString.Empty);
        var measured = new Gen.Measurements { RoundTripMs = 30, ClockOffsetMs = 49_000 };
        rig.Stream.Receive(FrameType.Ping, new Gen.Ping { Id = 2, Link = measured });
        var old = Offer(rig);
        Assert.Equal(new Gen.Hello { Version = 1, Client = first.Client, Ticket = TransferTo().Ticket }, rig.Hello());

        rig.Link.Send([.. Message(1), .. Message(2)]);
        old.ReceiveBytes(Message(11));
        rig.Stream.Receive(FrameType.Ping, new Gen.Ping { Id = 9, Received = 2, Link = new() { ClockOffsetMs = 1 } });
        var pong = Gen.Pong.Parser.ParseFrom(Assert.Single(rig.Stream.TakeSent()).Payload);
        Assert.Equal((9u, 2u), (pong.Id, pong.Received));
        old.ReceiveBytes(Message(12));
        Assert.Equal(["Pong", "Message 1", "Message 2"], rig.Sent(old));

        Arrive(rig, received: 1);
        rig.Stream.ReceiveBytes([.. Sequence(3), .. Message(12), .. Message(13)]);
        rig.Stream.Receive(FrameType.Ping, new Gen.Ping { Id = 10 });
        rig.Link.Send(Message(3));
        Assert.Equal(["Message 2", "Pong", "Message 3"], rig.Sent());
        Assert.True(old.IsDisposed && old.Datagrams!.IsDisposed);
        Assert.Empty(rig.Sent(old));
        Assert.Equal(["Message 11", "Message 12", "Message 13"], rig.Poll());
        Assert.Equal(ClientStatus.Connected, rig.Link.Status);
        Assert.Equal((30, 49_000), (rig.Link.Stats.RoundTripMs, rig.Link.ClockOffsetMs));
    }

    [Fact]
    public void The_rebase_frame_parts_the_old_times_from_the_new_though_the_game_never_polls()
    {
        var rig = new LinkRig().Join();
        Offer(rig);
        rig.Link.Send(MoveAt(1000));
        Arrive(rig);
        rig.Link.SendUnreliably(MoveAt(2000));
        Rebase(rig, HourMs);
        rig.Link.Send([.. MoveAt(3000), .. SightAt(3000), .. Message(1)]);
        Assert.Equal(
            [.. MoveAt(1000), .. MoveAt(2000), 26, 0, .. MoveAt(HourMs + 3000), .. SightAt(HourMs + 3000), .. Message(1)],
            SentBytes(rig));

        Offer(rig);
        Arrive(rig, received: 5);
        Rebase(rig, -HourMs - 2000);
        rig.Link.Send([.. MoveAt(1000), .. MoveAt(4000)]);
        Assert.Equal([.. Message(1), 26, 0, .. MoveAt(0), .. MoveAt(2000)], SentBytes(rig));
    }

    [Fact]
    public void The_clock_goes_on_through_a_rebase_and_a_new_session_has_its_own()
    {
        var rig = new LinkRig().Join();
        Offer(rig);
        Arrive(rig);
        Rebase(rig, HourMs);
        rig.Stream.ReceiveBytes(Ping(1, 49_005 + HourMs));
        Assert.Equal(["Rebase 9"], rig.Poll());
        Assert.Equal(49_005, rig.Link.ClockOffsetMs);

        rig.Stream.Cut();
        rig.NextTry();
        rig.Welcome(welcome => (welcome.IsResumed, welcome.TimeMs) = (true, rig.Link.ServerTimeMs + HourMs));
        Assert.Equal(["Interrupted Lost", "Ready True"], rig.Poll());

        rig.Stream.Cut();
        rig.NextTry();
        rig.Welcome();
        rig.Poll();
        rig.Stream.TakeSent();
        rig.Link.Send(MoveAt(1000));
        Assert.Equal(MoveAt(1000), SentBytes(rig));
    }

    [Fact]
    public void The_new_side_channel_opens_after_the_rebase_and_takes_the_new_time()
    {
        var rig = new LinkRig().Join();
        Offer(rig);
        Arrive(rig);
        Assert.Null(rig.Stream.Datagrams);
        Rebase(rig, HourMs);
        rig.Stream.ReceiveBytes([.. Ping(1, HourMs), .. Ping(2, HourMs, udp: true)]);
        Assert.True(rig.Link.SendUnreliably(MoveAt(1000)));
        Assert.Equal(["Padding", "Move"], rig.SentDatagrams());
        Assert.Equal(MoveAt(HourMs + 1000)[2..], rig.LastDatagram[0].Payload);
    }

    [Theory]
    [InlineData("tcp://a:1", "ws://b:1 tcp://b:2 tcp://b:3", "tcp://b:2")]
    [InlineData("tcp://a:1", "http://b:1 nonsense tcp://b wss://b:2", "wss://b:2")]
    [InlineData("ws://a:1", "tls://b:1 wss://b:2", "wss://b:2")]
    [InlineData("wss://a:1", "ws://b:1 tcp://b:2 tls://b:3", null)]
    public void It_picks_an_address_that_it_can_dial_and_is_no_less_private(string given, string urls, string? expected)
    {
        var rig = new LinkRig(url: given).Join();
        rig.Clock.Lacks = "tls";
        var old = Offer(rig, urls.Split(' '));
        Assert.Equal(expected ?? given, rig.Stream.Url);
        Assert.Equal(expected == null ? ["Transfer"] : [], rig.Sent(old));
    }

    [Fact]
    public void A_password_is_not_sent_in_the_clear_to_another_machine()
    {
        var rig = new LinkRig().Join();
        var head = new MessageHead(FrameType.Ticketed, 1, MessageIds.SetPassword);
        rig.Link.Send(Vectors.Written(writer => writer.WriteMessage(head, "secret"u8)));
        Offer(rig, "tcp://b:1");
        Assert.Equal(["Ticketed", "Transfer"], rig.Sent());

        rig.Stream.Receive(FrameType.Ping, new Gen.Ping { Received = 2 });
        Offer(rig, "tcp://b:1");
        Assert.Equal(ErrorReason.Insecure, Assert.Throws<NinegridException>(rig.Link.CheckPrivate).Reason);
        Arrive(rig, received: 2);
        Assert.Throws<NinegridException>(rig.Link.CheckPrivate);
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void The_last_move_is_sent_again_if_it_went_only_by_udp(bool isAlsoOnStream)
    {
        var rig = new LinkRig().Join();
        rig.Stream.ReceiveBytes(Ping(2, 0, udp: true));
        Offer(rig);
        rig.Link.Send(Message(1));
        rig.Link.SendUnreliably(MoveAt(1000));
        rig.Link.SendUnreliably(MoveAt(2000));
        if (isAlsoOnStream) rig.Link.Send(MoveAt(2000));
        Arrive(rig);
        Assert.Equal([.. Message(1), .. MoveAt(2000)], SentBytes(rig));
    }

    [Theory]
    [InlineData("cut")]
    [InlineData("refused")]
    [InlineData("silent")]
    [InlineData("garbled")]
    [InlineData("new session")]
    public void When_the_second_connection_fails_it_says_so_and_plays_on(string how)
    {
        var rig = new LinkRig().Join(welcome => welcome.TimeoutMs = 60_000);
        var old = Offer(rig);
        if (how == "cut") rig.Stream.Cut();
        else if (how == "refused") rig.Refuse(Reason.Kicked);
        else if (how == "silent") rig.Clock.Advance(ServerLink.TransferTimeoutMs);
        else if (how == "garbled") rig.Stream.ReceiveBytes(Message(1));
        else rig.Welcome();
        rig.Link.Send(Message(1));
        old.ReceiveBytes(Message(2));
        Assert.True(rig.Stream.IsDisposed);
        Assert.Equal(["Transfer", "Message 1"], rig.Sent(old));
        Assert.Equal(["Message 2"], rig.Poll());
    }

    [Fact]
    public void A_newer_offer_replaces_an_attempt_until_its_ping_and_then_waits_for_it_to_fail()
    {
        var rig = new LinkRig().Join();
        var old = Offer(rig);
        var replaced = rig.Stream;
        old.Receive(FrameType.Transfer, TransferTo("tcp://c:1"));
        rig.Stream.Receive(FrameType.Ping, new Gen.Ping());
        var newest = new Gen.Transfer { Urls = { "tcp://d:1" }, Ticket = ByteString.CopyFromUtf8("newest") };
        old.Receive(FrameType.Transfer, newest);
        Assert.Equal(("tcp://c:1", false, true), (rig.Stream.Url, rig.Stream.IsDisposed, replaced.IsDisposed));
        Assert.Equal(["Hello"], rig.Sent(replaced));
        Assert.Empty(rig.Sent(old));

        rig.Stream.Cut();
        Assert.Equal(TransferTo(), Gen.Transfer.Parser.ParseFrom(Assert.Single(old.TakeSent()).Payload));
        Assert.Equal(("tcp://d:1", newest.Ticket), (rig.Stream.Url, rig.Hello().Ticket));
    }

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public void After_the_ping_a_lost_link_waits_for_the_attempt(bool succeeds)
    {
        var rig = new LinkRig().Join();
        var old = Offer(rig);
        rig.Stream.Receive(FrameType.Ping, new Gen.Ping());
        old.Cut();
        rig.Link.Send(Message(1));
        rig.Clock.Advance(5000);
        Assert.Empty(rig.Poll());
        if (succeeds)
        {
            Arrive(rig);
            Assert.Equal(["Message 1"], rig.Sent());
            Assert.Empty(rig.Poll());
            return;
        }
        rig.Stream.Cut();
        Assert.NotNull(rig.NextTry().Resume);
        rig.Resume(received: 0);
        Assert.Equal(["Message 1", "Transfer", "Pong"], rig.Sent());
        Assert.Equal(["Interrupted Lost", "Ready True"], rig.Poll());
    }

    [Fact]
    public void Before_the_ping_a_lost_link_abandons_the_attempt()
    {
        var rig = new LinkRig().Join();
        Offer(rig).Cut();
        Assert.True(rig.Stream.IsDisposed);
        Assert.NotNull(rig.NextTry().Resume);
        Assert.Equal(Given, rig.Stream.Url);
    }

    [Fact]
    public void A_close_from_the_old_node_does_not_wait_for_the_attempt()
    {
        var rig = new LinkRig().Join();
        var old = Offer(rig);
        rig.Stream.Receive(FrameType.Ping, new Gen.Ping());
        old.Receive(FrameType.Close, new Gen.Close { Reason = Reason.Kicked });
        Assert.Equal(["Closed Kicked"], rig.Poll());
        Assert.Equal((true, 0), (rig.Stream.IsDisposed, rig.Clock.RunningTimers));
    }

    [Fact]
    public void If_the_new_node_needs_a_frame_that_was_dropped_the_next_hello_says_so()
    {
        var rig = new LinkRig().Join();
        Offer(rig);
        var large = Vectors.Written(writer => writer.Write(FrameType.Message, new byte[4000]));
        for (var count = 0; count < 70; count++) rig.Link.Send(large);
        Arrive(rig);
        Assert.Empty(rig.Sent());
        Assert.NotEqual(0u, rig.NextTry().Resume.Dropped);
        Assert.Equal(Machine, rig.Stream.Url);
    }

    [Fact]
    public void Closing_during_an_attempt_tells_both_nodes()
    {
        var rig = new LinkRig().Join();
        var old = Offer(rig);
        rig.Link.Close(new NinegridException(ErrorReason.Closed, ""));
        Assert.Equal(["Close"], rig.Sent(old));
        Assert.Equal(["Hello", "Close"], rig.Sent());
        Assert.Equal(0, rig.Clock.RunningTimers);
    }

    [Fact]
    public void A_transfer_that_overtakes_the_end_of_a_resume_ends_it()
    {
        var rig = new LinkRig().Join();
        rig.Stream.Cut();
        rig.NextTry();
        Arrive(rig);
        Offer(rig);
        Arrive(rig);
        rig.Stream.Receive(FrameType.Ping, new Gen.Ping());
        Assert.Equal(["Interrupted Lost", "Ready True"], rig.Poll());
    }

    [Fact]
    public void Reconnecting_alternates_from_the_machine_until_a_new_session_at_the_given_address()
    {
        var rig = new LinkRig().Join();
        Offer(rig);
        Arrive(rig);
        string Retry()
        {
            rig.Stream.Cut();
            rig.NextTry(3000);
            return rig.Stream.Url;
        }
        Assert.Equal([Machine, Given, Machine], [Retry(), Retry(), Retry()]);
        rig.Resume(received: 0);
        Assert.Equal([Machine, Given], [Retry(), Retry()]);
        rig.Welcome();
        Assert.Equal([Given, Given], [Retry(), Retry()]);
    }

    [Theory]
    [InlineData(2)]
    [InlineData(4e300)]
    [InlineData(double.NaN)]
    public void A_shift_that_is_no_number_of_steps_is_a_bad_frame(double shiftMs)
    {
        var rig = new LinkRig().Join();
        Rebase(rig, shiftMs);
        Assert.Equal(["Closed BadFrame"], rig.Poll());
    }

    /// <summary>Gives the connection that the offer came on.</summary>
    private static FakeStream Offer(LinkRig rig, params string[] urls)
    {
        var old = rig.Stream;
        old.Receive(FrameType.Transfer, TransferTo(urls.Length > 0 ? urls : [Machine]));
        return old;
    }

    private static void Arrive(LinkRig rig, uint received = 0)
    {
        var welcome = NewWelcome();
        (welcome.IsResumed, welcome.IsTransferred, welcome.Received, welcome.TimeMs) = (true, true, received, 123);
        rig.Stream.TakeSent();
        rig.Stream.Receive(FrameType.Welcome, welcome);
    }

    private static void Rebase(LinkRig rig, double shiftMs) =>
        rig.Stream.Receive(FrameType.Rebase, new Gen.Rebase { ShiftMs = shiftMs });

    private static byte[] MoveAt(double timeMs) => Vectors.Written(writer => writer.WriteMove(
        new MoveFrame { Number = 300, Place = 1, Row = new() { Time = (long)timeMs / 4, X = 5 } },
        [new MoveCorner(20, new(1, 2, 3))]));

    private static byte[] SightAt(double timeMs) =>
        Vectors.Written(writer => writer.WriteSight(timeMs, timeMs - 100, [new(timeMs - 50, timeMs - 30)], []));

    private static byte[] SentBytes(LinkRig rig) =>
        Vectors.Written(writer => rig.Stream.TakeSent().ForEach(frame => writer.Write(frame.Type, frame.Payload)));
}
