using System;
using System.Collections.Generic;
using System.IO;
using Ninegrid.Level;
using Ninegrid.Protocol;

namespace Ninegrid.Session
{
    /// <summary>
    /// The view as the game has been told it, with each entity's state. A frame is applied whole before any handler
    /// runs.
    /// </summary>
    internal sealed class Roster
    {
        private readonly int _ownId;
        private readonly Listeners _listeners;
        private readonly Dictionary<int, RemoteEntity> _entities;
        private readonly Canvas _canvas;

        /// <summary>The game's entities, and the spent projectiles that frames may still name.</summary>
        private readonly Dictionary<int, RemoteEntity> _shown = new();
        private readonly Dictionary<int, RemoteEntity> _fresh = new();

        /// <summary>The states that a frame replaces, as its patches build them up from nothing.</summary>
        private readonly Dictionary<int, StateParts> _whole = new();

        /// <summary>Null stands for the player.</summary>
        private readonly List<RemoteEntity?> _changed = new();

        public Roster(int ownId, Parts parts, Canvas canvas) =>
            (_ownId, _listeners, _entities, _canvas) = (ownId, parts.Listeners, parts.Entities, canvas);

        public LiveState OwnState { get; } = new();

        public LiveState PrivateState { get; } = new();

        /// <summary>The closed doors in view.</summary>
        public Doors Doors { get; } = new();

        public bool Shows(long id) => id == _ownId || (id <= int.MaxValue && _shown.ContainsKey((int)id));

        /// <param name="entered">The frame's entries.</param>
        /// <param name="renewed">The ids whose whole state a new node has sent in the frame.</param>
        /// <param name="patches">The frame's patches.</param>
        public void Show(List<RemoteEntity> entered, List<int> renewed, ReadOnlySpan<byte> patches)
        {
            ApplyPatches(entered, renewed, patches);
            // Only now, so that if the frame is malformed, no entity leaves without having entered.
            foreach (var entity in entered)
                if (_shown.TryGetValue(entity.Id, out var earlier)) Hide(earlier);
            foreach (var entity in entered)
            {
                _entities[entity.Id] = _shown[entity.Id] = entity;
                NoteDoor(entity);
            }
            foreach (var entity in _changed)
                if (entity is not null) NoteDoor(entity);

            // A handler that is added meanwhile has been called for all of these.
            var handlers = _listeners.Entered.All;
            foreach (var entity in entered) _listeners.Raise(_listeners.Entered, handlers, entity);
            foreach (var entity in _changed)
            {
                if (entity is null) _listeners.RaiseOwnStateChanged();
                else if (_entities.ContainsKey(entity.Id)) _listeners.Raise(_listeners.StateChanged, entity);
            }
        }

        public void ReadPrivateState(ReadOnlySpan<byte> payload)
        {
            var reader = new ByteReader(payload);
            PrivateState.Apply(ref reader);
            _listeners.RaiseOwnStateChanged();
        }

        public void ReplacePrivateState(ReadOnlySpan<byte> payload)
        {
            var reader = new ByteReader(payload);
            var whole = new StateParts();
            whole.Apply(ref reader);
            if (PrivateState.Replace(whole)) _listeners.RaiseOwnStateChanged();
        }

        /// <summary>What is seen from every zone stays in view, but a door blocks only in its own.</summary>
        public void NoteZone()
        {
            foreach (var entity in _shown.Values) NoteDoor(entity);
        }

        public void Hide(RemoteEntity entity)
        {
            if (!_shown.TryGetValue(entity.Id, out var shown) || shown != entity) return;
            _shown.Remove(entity.Id);
            Doors.Remove(entity.Id);
            Withdraw(entity);
        }

        public void HideAll()
        {
            foreach (var entity in new List<RemoteEntity>(_shown.Values)) Hide(entity);
        }

        /// <summary>Takes an entity from the game. Frames may still name it until it is hidden.</summary>
        public void Withdraw(RemoteEntity entity)
        {
            if (!_entities.TryGetValue(entity.Id, out var held) || held != entity) return;
            _entities.Remove(entity.Id);
            _listeners.Raise(_listeners.Left, entity);
        }

        private void ApplyPatches(List<RemoteEntity> entered, List<int> renewed, ReadOnlySpan<byte> patches)
        {
            _fresh.Clear();
            _whole.Clear();
            _changed.Clear();
            foreach (var entity in entered) _fresh[entity.Id] = entity;
            foreach (var id in renewed) _whole[id] = new StateParts();
            for (var reader = new ByteReader(patches); !reader.IsAtEnd;)
            {
                var id = reader.ReadInt();
                if (_whole.TryGetValue(id, out var whole))
                {
                    whole.Apply(ref reader);
                    continue;
                }
                if (!_fresh.TryGetValue(id, out var entity)) _changed.Add(entity = Shown(id));
                StateOf(entity).Apply(ref reader);
            }
            foreach (var (id, whole) in _whole)
            {
                var entity = Shown(id);
                if (StateOf(entity).Replace(whole)) _changed.Add(entity);
            }
        }

        /// <summary>Null stands for the player.</summary>
        private RemoteEntity? Shown(int id) => _shown.TryGetValue(id, out var entity) || id == _ownId
            ? entity
            : throw new InvalidDataException($"it has the state of {id}, who is not in view");

        private LiveState StateOf(RemoteEntity? entity) => entity?.LiveState ?? OwnState;

        private void NoteDoor(RemoteEntity entity)
        {
            if (entity.Blocks is { } area && entity.Zone == _canvas.Zone) Doors.Set(entity.Id, area);
            else Doors.Remove(entity.Id);
        }
    }
}
